package load

import (
	"net/http"
	"slices"
	"strings"
)

// Complete gives each request of a mix the common headers that it lacks, and spells out its HTTP method.
func Complete(requests []Request, common []Header, protocol Protocol) []Request {
	for i, request := range requests {
		for _, header := range common {
			if _, own := request.Header(header.Name); !own {
				requests[i].Headers = append(requests[i].Headers, header)
			}
		}
		if protocol != GRPC {
			requests[i].Method = httpMethod(request)
		}
	}
	return requests
}

// httpMethod capitalises the standard methods only, since a method's letter case is significant.
func httpMethod(request Request) string {
	if request.Method == "" && len(request.Body) > 0 {
		return http.MethodPost
	}
	standard := strings.Fields("GET HEAD POST PUT PATCH DELETE OPTIONS TRACE CONNECT")
	if upper := strings.ToUpper(request.Method); slices.Contains(standard, upper) {
		return upper
	}
	return request.Method
}

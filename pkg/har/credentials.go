package har

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// dropCredentials takes them out of the headers and the query, and returns how many there were.
// A body is left as it is.
func dropCredentials(request *load.Request) (dropped int) {
	before := len(request.Headers)
	request.Headers = slices.DeleteFunc(request.Headers, func(header load.Header) bool { return namesCredential(header.Name) })
	dropped = before - len(request.Headers)
	clean := func(address *string) {
		path, query, _ := strings.Cut(*address, "?")
		all := strings.Split(query, "&")
		kept := slices.DeleteFunc(slices.Clone(all), func(parameter string) bool {
			name, _, _ := strings.Cut(parameter, "=")
			name, _ = url.QueryUnescape(name) // A name that cannot be read names nothing.
			return namesCredential(name)
		})
		if len(kept) < len(all) {
			dropped += len(all) - len(kept)
			*address = strings.TrimSuffix(path+"?"+strings.Join(kept, "&"), "?")
		}
	}
	clean(&request.Path)
	for i, header := range request.Headers {
		if header.Is("Referer") {
			clean(&request.Headers[i].Value)
		}
	}
	return dropped
}

func namesCredential(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	joined := strings.Join(words, "")
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(strings.Fields("auth key sid sig pwd otp"), word)
	}) || slices.ContainsFunc(strings.Fields(
		"cookie authorization authentication token secret password passwd credential apikey accesskey session signature csrf xsrf jwt"),
		func(part string) bool { return strings.Contains(joined, part) })
}

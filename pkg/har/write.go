package har

import (
	"encoding/base64"
	"encoding/json"
	"time"
)

// Archive is the smallest HAR file that reads as this trace. It has no reply, and no recorded host.
func (t *Trace) Archive() []byte {
	var file document
	for i, request := range t.Requests {
		e := entry{StartedDateTime: time.Unix(0, 0).UTC().Add(t.Offsets[i]).Format(time.RFC3339Nano)}
		e.Request.Method, e.Request.URL = request.Method, "http://target"+request.Path
		for _, header := range request.Headers {
			e.Request.Headers = append(e.Request.Headers, pair(header))
		}
		if request.Body != nil {
			e.Request.PostData = &postData{Text: base64.StdEncoding.EncodeToString(request.Body), Encoding: "base64"}
		}
		file.Log.Entries = append(file.Log.Entries, e)
	}
	text, _ := json.Marshal(file) // It is all text.
	return text
}

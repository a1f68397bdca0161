package load

import (
	"fmt"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"
)

// Histogram is an HdrHistogram of microseconds in its standard compressed text form.
// The empty string holds no values.
type Histogram string

// NewHistogram returns an empty histogram of microseconds, up to an hour, to three digits.
func NewHistogram() *hdrhistogram.Histogram {
	return hdrhistogram.New(1, time.Hour.Microseconds(), 3)
}

// EncodeHistogram returns the text form of h.
func EncodeHistogram(h *hdrhistogram.Histogram) (Histogram, error) {
	if h.TotalCount() == 0 {
		return "", nil
	}
	text, err := h.Encode(hdrhistogram.V2CompressedEncodingCookieBase)
	if err != nil {
		return "", fmt.Errorf("encode histogram: %w", err)
	}
	return Histogram(text), nil
}

// AddTo adds the values of h to sum, which NewHistogram made.
func (h Histogram) AddTo(sum *hdrhistogram.Histogram) error {
	// Each gives no value beyond the range of sum.
	return h.Each(func(microseconds, count int64) { _ = sum.RecordValues(microseconds, count) })
}

package load

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"
	"github.com/klauspost/compress/zlib"
)

// The layout of NewHistogram's histograms in HdrHistogram's V2 encoding.
const (
	outerHeader, innerHeader = 8, 40
	// Counts come in runs of 1<<runBits. The first two have a count for each value; each later one, for half as many.
	runBits   = 10
	allCounts = 23 << runBits
)

var errHistogramLayout = errors.New("it is not a histogram of microseconds to three digits")

// inflater holds the buffers of one decoding, which cost more to make than to use.
type inflater struct {
	packed []byte
	source bytes.Reader
	zlib   io.ReadCloser
	plain  bytes.Buffer
}

var inflaters = sync.Pool{New: func() any { return &inflater{} }}

// Each visits the values that h has counted, in rising order. A long recording holds half a million
// histograms, and the library's Decode would allocate and scan every empty count of each.
func (h Histogram) Each(visit func(microseconds, count int64)) error {
	if h == "" {
		return nil
	}
	in := inflaters.Get().(*inflater)
	defer inflaters.Put(in)
	counts, err := in.inflate(h)
	if err != nil {
		return fmt.Errorf("decode histogram: %w", err)
	}
	for index := int64(0); len(counts) > 0; {
		count, size := binary.Varint(counts)
		if size <= 0 || index >= allCounts || count < -allCounts {
			return fmt.Errorf("decode histogram: %w", errHistogramLayout)
		}
		if count > 0 {
			doublings := max(0, index>>runBits-1)
			visit((index-doublings<<runBits)<<doublings, count)
		}
		// A negative count stands for that many zeros.
		counts, index = counts[size:], index+max(1, -count)
	}
	return nil
}

func (in *inflater) inflate(h Histogram) (counts []byte, err error) {
	if in.packed, err = base64.StdEncoding.AppendDecode(in.packed[:0], []byte(h)); err != nil {
		return nil, err
	}
	if !hasCookie(in.packed, outerHeader, hdrhistogram.V2CompressedEncodingCookieBase) {
		return nil, errHistogramLayout
	}
	in.source.Reset(in.packed[outerHeader:])
	if in.zlib == nil {
		in.zlib, err = zlib.NewReader(&in.source)
	} else {
		err = in.zlib.(zlib.Resetter).Reset(&in.source, nil)
	}
	if err != nil {
		return nil, err
	}
	in.plain.Reset()
	if _, err := in.plain.ReadFrom(io.LimitReader(in.zlib, innerHeader+allCounts*binary.MaxVarintLen64)); err != nil {
		return nil, err
	}
	plain := in.plain.Bytes()
	if !hasCookie(plain, innerHeader, hdrhistogram.V2EncodingCookieBase) {
		return nil, errHistogramLayout
	}
	length, digits, lowest := binary.BigEndian.Uint32(plain[4:]), binary.BigEndian.Uint32(plain[12:]), binary.BigEndian.Uint64(plain[16:])
	if int(length) != len(plain)-innerHeader || digits != 3 || lowest != 1 {
		return nil, errHistogramLayout
	}
	return plain[innerHeader:], nil
}

func hasCookie(data []byte, header int, cookie int32) bool {
	const wordSize = 0xf0
	return len(data) >= header && binary.BigEndian.Uint32(data)&^wordSize == uint32(cookie)
}

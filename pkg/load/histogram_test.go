package load

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"
	"github.com/stretchr/testify/require"
)

func TestAHistogramComesBackAsTheLibraryWroteIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		want := NewHistogram()
		require.NoError(t, want.RecordValue(random.Int64N(2)*time.Hour.Microseconds()))
		for range random.IntN(300) {
			require.NoError(t, want.RecordValues(int64(math.Exp(random.Float64()*22)), 1+random.Int64N(1<<random.IntN(30))))
		}
		text, err := EncodeHistogram(want)
		require.NoError(t, err)
		got := NewHistogram()
		require.NoError(t, text.AddTo(got))
		require.True(t, want.Equals(got))
	}
}

func TestAHistogramOfAnotherLayoutIsRefused(t *testing.T) {
	coarse := hdrhistogram.New(1, 1000, 2)
	require.NoError(t, coarse.RecordValue(500))
	text, err := EncodeHistogram(coarse)
	require.NoError(t, err)
	require.ErrorIs(t, text.AddTo(NewHistogram()), errHistogramLayout)
}

func FuzzHistogram(f *testing.F) {
	seed := NewHistogram()
	require.NoError(f, seed.RecordValues(4321, 7))
	text, err := EncodeHistogram(seed)
	require.NoError(f, err)
	f.Add(string(text))
	f.Add(string(text[:len(text)-8]))
	f.Fuzz(func(t *testing.T, text string) {
		last := int64(-1)
		_ = Histogram(text).Each(func(value, count int64) {
			require.Greater(t, value, last)
			require.Positive(t, count)
			last = value
		})
	})
}

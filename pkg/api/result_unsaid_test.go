package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAddUnsaidRepeatsNoCodeButNotChecked(t *testing.T) {
	quota, unchecked, other := Finding{Code: QuotaExceeded}, Finding{Code: NotChecked}, Finding{Code: "Other"}
	result := NewResult()
	result.Add(quota, unchecked)
	result.AddUnsaid(Finding{Code: QuotaExceeded, Message: "in other words"}, unchecked, other, other)
	assert.Equal(t, []Finding{quota, unchecked, unchecked, other, other}, result.Findings)
}

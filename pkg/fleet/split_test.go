package fleet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

func TestTheFleetGrowsWithThePeakRate(t *testing.T) {
	size := func(spec load.Spec, rps float64) int { return SizeFor(Effort(spec, load.Shape{RPS: rps})) }
	assert.Equal(t, 1, size(load.Spec{}, 10_000))
	assert.Equal(t, 4, size(load.Spec{}, 35_000))
	assert.Equal(t, 5, size(load.Spec{Protocol: load.HTTP3}, 10_000))
	assert.Equal(t, 3, size(load.Spec{Renewal: load.RenewPerRequest}, 1000))
}

func TestCeilingsAreOfTheWholeLoad(t *testing.T) {
	var connections []int
	for i := range 4 {
		own := specFor(load.Spec{Connections: 10}, load.Share{Index: i, Of: 4})
		assert.Zero(t, own.Concurrency)
		connections = append(connections, own.Connections)
	}
	assert.Equal(t, []int{3, 3, 2, 2}, connections)
}

func TestAJobsNameLeavesRoomForAnIndex(t *testing.T) {
	long := strings.Repeat("x", 200)
	name := JobName(api.ObjectRef{Kind: "Deployment", Name: long})
	assert.Empty(t, validation.IsDNS1123Label(name+"-99"))
	assert.NotEqual(t, name, JobName(api.ObjectRef{Kind: "Deployment", Name: long + "y"}))
}

package agent

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// throttledTime is how long the CPU limit has held this container back, or zero outside one.
func throttledTime() time.Duration {
	for _, source := range []struct {
		path, format string
		unit         time.Duration
	}{
		{"/sys/fs/cgroup/cpu.stat", "throttled_usec %d", time.Microsecond},
		{"/sys/fs/cgroup/cpu/cpu.stat", "throttled_time %d", time.Nanosecond}, // cgroup v1
	} {
		stat, _ := os.ReadFile(source.path)
		for line := range strings.Lines(string(stat)) {
			var amount time.Duration
			if _, err := fmt.Sscanf(line, source.format, &amount); err == nil {
				return amount * source.unit
			}
		}
	}
	return 0
}

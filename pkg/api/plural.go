package api

import "fmt"

// Plural counts a regular noun, as messages do: "1 pod", "2 pods".
func Plural[Count int | int32 | int64](count Count, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

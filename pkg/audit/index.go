package audit

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// label is a key and a value, or a key with any value.
type label struct {
	key, value string
	anyValue   bool
}

// selectorIndex finds the items whose selectors match a set of labels without trying them all.
// Each selector is filed under its rarest requirement, so labels that a whole namespace shares cost nothing.
type selectorIndex[T any] struct {
	items     []T
	selectors []labels.Selector
	filed     map[label][]int
	// unfiled selectors require no label to be present.
	unfiled []int
}

func newSelectorIndex[T any](items []T, selectorOf func(T) labels.Selector) *selectorIndex[T] {
	index := &selectorIndex[T]{items: items, filed: map[label][]int{}}
	uses := map[label]int{}
	for _, item := range items {
		selector := selectorOf(item)
		index.selectors = append(index.selectors, selector)
		requirements, _ := selector.Requirements()
		for _, requirement := range requirements {
			for _, l := range satisfiers(requirement) {
				uses[l]++
			}
		}
	}
	for i, selector := range index.selectors {
		requirements, selectable := selector.Requirements()
		var rarest []label
		fewest := 0
		for _, requirement := range requirements {
			candidates, total := satisfiers(requirement), 0
			for _, l := range candidates {
				total += uses[l]
			}
			if total > 0 && (rarest == nil || total < fewest) {
				rarest, fewest = candidates, total
			}
		}
		for _, l := range rarest {
			index.filed[l] = append(index.filed[l], i)
		}
		if rarest == nil && selectable {
			index.unfiled = append(index.unfiled, i)
		}
	}
	return index
}

// satisfiers lists labels of which one must be present for the requirement to hold.
func satisfiers(requirement labels.Requirement) (out []label) {
	switch requirement.Operator() {
	case selection.Equals, selection.DoubleEquals, selection.In:
		for value := range requirement.Values() {
			out = append(out, label{key: requirement.Key(), value: value})
		}
	case selection.Exists:
		out = append(out, label{key: requirement.Key(), anyValue: true})
	}
	return out
}

// matching returns the items in their own order.
func (x *selectorIndex[T]) matching(set labels.Set) (items []T) {
	candidates := slices.Clone(x.unfiled)
	for key, value := range set {
		candidates = append(candidates, x.filed[label{key: key, value: value}]...)
		candidates = append(candidates, x.filed[label{key: key, anyValue: true}]...)
	}
	slices.Sort(candidates)
	for _, i := range candidates {
		if x.selectors[i].Matches(set) {
			items = append(items, x.items[i])
		}
	}
	return items
}

// matchingAny returns each item that matches any of the sets, once.
func matchingAny[T comparable](index *selectorIndex[T], sets []labels.Set) (items []T) {
	for _, set := range sets {
		items = append(items, index.matching(set)...)
	}
	return distinct(items)
}

func distinct[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

package kube

import (
	"cmp"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Rules grants just the rights, in few enough rules to be read: one for each group, object name and set of verbs.
func Rules(rights []Right) (rules []rbacv1.PolicyRule) {
	type object struct{ group, resource, name string }
	verbs := map[object][]string{}
	for _, right := range rights {
		key := object{right.Group, right.Resource, right.Name}
		verbs[key] = append(verbs[key], right.Verbs...)
	}
	for _, key := range slices.SortedFunc(maps.Keys(verbs), func(a, b object) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.resource, b.resource), cmp.Compare(a.name, b.name))
	}) {
		rule := rbacv1.PolicyRule{APIGroups: []string{key.group}, Resources: []string{key.resource}, Verbs: slices.Compact(slices.Sorted(slices.Values(verbs[key])))}
		if key.name != "" {
			rule.ResourceNames = []string{key.name}
		}
		if i := slices.IndexFunc(rules, func(other rbacv1.PolicyRule) bool {
			return other.APIGroups[0] == key.group && slices.Equal(other.Verbs, rule.Verbs) && slices.Equal(other.ResourceNames, rule.ResourceNames)
		}); i >= 0 {
			rules[i].Resources = append(rules[i].Resources, key.resource)
		} else {
			rules = append(rules, rule)
		}
	}
	return rules
}

package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Right is leave to use some verbs on one resource in a namespace.
type Right struct {
	Group string
	// Resource may name a subresource: "pods/log".
	Resource string
	Verbs    []string
	// Name is the one object that is asked about, where a Role could be limited to it.
	Name string
}

// qualified is the resource as `kubectl create role` takes it.
func (r Right) qualified() string {
	resource, subresource, nested := strings.Cut(r.Resource, "/")
	if r.Group != "" {
		resource += "." + r.Group
	}
	if nested {
		resource += "/" + subresource
	}
	return resource
}

func (r Right) String() string { return strings.Join(r.Verbs, ", ") + " " + r.qualified() }

// Lacking returns the part of the rights that the caller does not have. Where the cluster will not
// say, a right counts as held: the request that needs it then gives the answer.
func (c *Cluster) Lacking(ctx context.Context, namespace string, rights []Right) (lacking []Right) {
	denied := make([][]string, len(rights))
	var group sync.WaitGroup
	for i, right := range rights {
		resource, subresource, _ := strings.Cut(right.Resource, "/")
		denied[i] = make([]string, len(right.Verbs))
		for j, verb := range right.Verbs {
			group.Go(func() {
				review, err := c.Typed.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
					Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
						Namespace: namespace, Verb: verb, Group: right.Group, Resource: resource, Subresource: subresource, Name: right.Name,
					}},
				}, metav1.CreateOptions{})
				if err == nil && !review.Status.Allowed {
					denied[i][j] = verb
				}
			})
		}
	}
	group.Wait()
	for i, right := range rights {
		if right.Verbs = slices.DeleteFunc(denied[i], func(verb string) bool { return verb == "" }); len(right.Verbs) > 0 {
			lacking = append(lacking, right)
		}
	}
	return lacking
}

// AccessFinding names every missing right at once, with the commands that grant them.
func (c *Cluster) AccessFinding(ctx context.Context, namespace string, lacking []Right) api.Finding {
	names, fix := make([]string, len(lacking)), make([]string, 0, 2*len(lacking))
	user := c.User(ctx)
	for i, right := range lacking {
		names[i] = right.String()
		role := "scale-sentry-" + strings.ReplaceAll(right.Resource, "/", "-") + "-" + strings.Join(right.Verbs, "-")
		fix = append(fix,
			shellescape.QuoteCommand([]string{"kubectl", "create", "role", role, "-n", namespace, "--verb=" + strings.Join(right.Verbs, ","), "--resource=" + right.qualified()}),
			shellescape.QuoteCommand([]string{"kubectl", "create", "rolebinding", role, "-n", namespace, "--role=" + role, "--user=" + user}))
	}
	return api.Finding{
		Code: api.AccessDenied, Severity: api.Critical, Object: "Namespace/" + namespace,
		Message: fmt.Sprintf("%s may not: %s.", user, strings.Join(names, "; ")),
		Fix:     strings.Join(fix, "\n"),
	}
}

// User is the name by which the cluster knows the caller.
func (c *Cluster) User(ctx context.Context) string {
	review, err := c.Typed.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return "USER"
	}
	return review.Status.UserInfo.Username
}

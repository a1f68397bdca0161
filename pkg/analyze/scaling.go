package analyze

import (
	"fmt"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// confirmWithin is how far apart a change of the count and the HPA's word for it may arrive.
const confirmWithin = 10 * time.Second

// step is one raise of the count.
type step struct {
	from, to int32
	decided  time.Duration
	reached  [podStages]moment
}

// countChange is a new replica count: seen on the workload, or claimed by the HPA.
type countChange struct {
	at       time.Duration
	from, to int32
	writer   string
}

// scaling follows the workload's count and its HPA.
type scaling struct {
	workload *record.Workload
	hpa      *record.Autoscaler

	measuring bool
	from      int32
	steps     []*step
	changes   []countChange
	claims    []countChange
	// changed says how the target stopped being the one that the load began on.
	changed string
	// held is the HPA's last word on being held back by its behaviour, and failedCreate its
	// controller's on being refused a pod.
	held, failedCreate string
}

func (s *scaling) begin() {
	s.measuring = true
	s.from = s.replicas()
}

func (s *scaling) settings() autoscale.Settings { return autoscale.Settings{ObjectRef: s.hpa.Settings} }

func (s *scaling) deleted() bool { return s.workload != nil && s.workload.Deleted }

// emptied returns the change that left the workload with no pods. No HPA makes one.
func (s *scaling) emptied() (countChange, bool) {
	for _, change := range s.changes {
		if change.to == 0 {
			return change, true
		}
	}
	return countChange{}, false
}

func (s *scaling) replicas() int32 {
	if s.workload == nil {
		return 0
	}
	return s.workload.Replicas
}

func (s *scaling) addWorkload(now time.Duration, event *record.Workload) {
	before := s.workload
	s.workload = event
	switch {
	case before == nil || !s.measuring:
	case event.Deleted:
		s.changed = "The workload was deleted"
	case event.Template != before.Template:
		s.changed = "The pod template changed, which starts a rollout,"
	case event.Replicas != before.Replicas:
		s.changes = append(s.changes, countChange{now, before.Replicas, event.Replicas, event.Writer})
		if event.Replicas > before.Replicas {
			s.steps = append(s.steps, &step{from: before.Replicas, to: event.Replicas, decided: now})
		} else {
			s.withdraw(event.Replicas)
		}
	}
}

// withdraw stops waiting for pods that are no longer wanted.
func (s *scaling) withdraw(wanted int32) {
	s.steps = slices.DeleteFunc(s.steps, func(each *step) bool {
		if !each.reached[ready].reached {
			each.to = min(each.to, wanted)
		}
		return each.to <= each.from
	})
}

func (s *scaling) addAutoscaler(now time.Duration, event *record.Autoscaler) {
	before := s.hpa
	s.hpa = event
	switch {
	case before == nil || !s.measuring:
		return
	case event.Deleted:
		s.changed = "The HPA was deleted"
	case event.Spec != before.Spec:
		s.changed = "The HPA was edited"
	case !event.LastScale.Equal(before.LastScale):
		// Its desired count alone proves nothing: that follows whatever count anyone sets.
		s.claims = append(s.claims, countChange{at: now, to: event.Desired})
	}
	if condition, held := s.holding(); held {
		s.held = condition.Message
	}
}

func (s *scaling) addNotice(now time.Duration, event *record.Notice) {
	if !s.measuring {
		return
	}
	var size int32
	if _, err := fmt.Sscanf(event.Message, "New size: %d;", &size); err == nil && event.Reason == "SuccessfulRescale" {
		s.claims = append(s.claims, countChange{at: now, to: size})
	}
	if event.Reason == "FailedCreate" {
		s.failedCreate = event.Message
	}
}

func (s *scaling) advance(now time.Duration, counts stageCounts) {
	for _, each := range s.steps {
		for stage, count := range counts {
			if count >= each.to {
				each.reached[stage].reach(now)
			}
		}
	}
}

// condition returns the HPA's condition with one of these reasons.
func (s *scaling) condition(reasons ...string) (record.Condition, bool) {
	if s.hpa != nil {
		for _, condition := range s.hpa.Conditions {
			if slices.Contains(reasons, condition.Reason) {
				return condition, true
			}
		}
	}
	return record.Condition{}, false
}

// falseCondition returns the HPA's condition of that type if it is False.
func (s *scaling) falseCondition(kind string) (record.Condition, bool) {
	i := slices.IndexFunc(s.hpa.Conditions, func(c record.Condition) bool { return c.Type == kind && !c.True })
	if i < 0 {
		return record.Condition{}, false
	}
	return s.hpa.Conditions[i], true
}

// holding reports whether the HPA wants more pods than its behaviour lets it ask for yet.
func (s *scaling) holding() (record.Condition, bool) {
	condition, held := s.condition("ScaleUpLimit", "ScaleUpStabilized")
	return condition, held && s.replicas() < s.hpa.Max
}

// unclaimed returns the first change of the count that the HPA has not owned up to.
func (s *scaling) unclaimed() (countChange, bool) {
	for _, change := range s.changes {
		if !slices.ContainsFunc(s.claims, func(claim countChange) bool {
			return claim.to == change.to && (claim.at-change.at).Abs() <= confirmWithin
		}) {
			return change, true
		}
	}
	return countChange{}, false
}

// highest is the step that asked for the most pods, or nil.
func (s *scaling) highest() (top *step) {
	for _, each := range s.steps {
		if top == nil || each.to > top.to {
			top = each
		}
	}
	return top
}

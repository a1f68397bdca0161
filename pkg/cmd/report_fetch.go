package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/schedule"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

// fetcher finds the report of a run in the cluster.
type fetcher func(ctx context.Context, cluster *kube.Cluster, name string) (*api.Result, store.Report, error)

// fetcherFor returns nil unless the argument names a Job or a schedule, and no file.
func fetcherFor(argument string) (fetch fetcher, name string) {
	kind, name, named := splitTypeName([]string{argument})
	if _, err := os.Stat(argument); err == nil || !named {
		return nil, ""
	}
	switch kind, _, _ = strings.Cut(strings.ToLower(kind), "."); {
	case kind == "job", kind == "jobs":
		return schedule.FetchJob, name
	case kind == "cronjob", kind == "cronjobs", kind == "cj", isValidationType(kind):
		return schedule.FetchLatest, name
	default:
		return nil, ""
	}
}

func fetchReport(ctx context.Context, factory *kube.Factory, fetch fetcher, name, recordTo string) (*api.Result, error) {
	cluster, err := factory.Connect()
	if err != nil {
		return nil, err
	}
	result, report, err := fetch(ctx, cluster, name)
	if err != nil {
		return nil, err
	}
	if addTimeline(ctx, result, report); recordTo == "" {
		return result, nil
	}
	recording, err := report.Recording(ctx)
	if err != nil {
		return nil, fmt.Errorf("--record: %w", err)
	}
	file, err := os.Create(recordTo)
	if err != nil {
		return nil, fmt.Errorf("--record: %w", err)
	}
	_, err = io.Copy(file, recording)
	return result, errors.Join(err, file.Close())
}

// addTimeline gives a fetched result its charts, if its recording could be kept too.
func addTimeline(ctx context.Context, result *api.Result, kept store.Report) {
	if recording, err := kept.Recording(ctx); err == nil {
		if recorded, err := judgeRecording(recording); err == nil {
			result.Timeline = recorded.Timeline
		}
	}
}

package cmd

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// addSources adds -f and -k as kubectl has them.
func addSources(command *cobra.Command, sources *manifest.Sources, purpose string) {
	flags := command.Flags()
	flags.StringSliceVarP(&sources.Paths, "filename", "f", nil, "File, folder or - for stdin "+purpose)
	flags.StringVarP(&sources.Kustomization, "kustomize", "k", "", "Kustomization folder to build in place of -f")
	flags.BoolP("recursive", "R", true, "Accepted for kubectl's sake: a folder is always read with the folders in it")
	_ = flags.MarkHidden("recursive") // It exists.
}

func (in *validationInput) readFiles(ctx context.Context) (manifests []run.Manifest, err error) {
	documents := in.documents
	if documents == nil {
		if documents, err = manifest.Read(ctx, in.sources); err != nil {
			return nil, err
		}
	}
	if !in.rereadable() {
		in.documents = documents
	}
	for _, document := range documents {
		m := run.Manifest{File: document.File, Line: document.Line}
		if m.ScaleValidation, m.Problems, err = validationIn(document); err != nil {
			return nil, err
		}
		if m.ScaleValidation == nil {
			continue
		}
		if err := in.place(&m); err != nil {
			return nil, err
		}
		manifests = append(manifests, m)
	}
	if len(manifests) == 0 {
		return nil, fmt.Errorf("%s: found no %s among %d objects; to run a workload with no manifest, name it as TYPE/NAME",
			cmp.Or(strings.Join(in.sources.Paths, ", "), in.sources.Kustomization), scalevalidation.Kind, len(documents))
	}
	return manifests, nil
}

func (in *validationInput) fromFiles() bool {
	return len(in.sources.Paths) > 0 || in.sources.Kustomization != ""
}

// rereadable is false for standard input and pipes, and for a kustomization, whose build may fetch from afar.
func (in *validationInput) rereadable() bool {
	return in.sources.Kustomization == "" && !slices.ContainsFunc(in.sources.Paths, func(path string) bool {
		info, err := os.Stat(path)
		return path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
	})
}

// validationIn returns nil for an object that neither is a validation nor asks for one.
func validationIn(document manifest.Document) (*scalevalidation.ScaleValidation, scalevalidation.Problems, error) {
	if scalevalidation.Claims(document.APIVersion, document.Kind) {
		validation, problems := scalevalidation.Decode(document.JSON)
		return validation, problems, nil
	}
	if document.Kind != "Deployment" || !bytes.Contains(document.JSON, []byte(scalevalidation.Group)) {
		return nil, nil, nil
	}
	var object metav1.PartialObjectMetadata
	if err := document.Decode(&object); err != nil {
		return nil, nil, err
	}
	workload := api.ObjectRef{APIVersion: document.APIVersion, Kind: document.Kind, Namespace: object.Namespace, Name: object.Name}
	validation, problems := scalevalidation.FromAnnotations(workload, object.Annotations)
	return validation, problems, nil
}

// place gives a manifest its namespace by kubectl's rules.
func (in *validationInput) place(m *run.Manifest) error {
	given := in.namespaceFlag()
	if given != "" && m.Namespace != "" && m.Namespace != given {
		m.Problems = append(m.Problems, scalevalidation.Problem{Path: "metadata.namespace", Message: fmt.Sprintf("it is %s, and -n says %s; leave one out", m.Namespace, given)})
	}
	if m.Namespace = cmp.Or(m.Namespace, given); m.Namespace != "" || in.dryRun.value == run.DryRunClient {
		return nil
	}
	cluster, err := in.connect()
	if err == nil {
		m.Namespace = cluster.Namespace
	}
	return err
}

package report

import (
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/version"
)

// SARIF is version 2.1.0 of the format that code scanning reads.
const SARIF Format = "sarif"

const toolName = "scale-sentry"

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	// Results is absent from a run that failed: an empty list would close every open alert.
	Results    []sarifResult `json:"results,omitzero"`
	Properties struct {
		Verdict api.Verdict `json:"verdict"`
		Waived  int         `json:"waived"`
	} `json:"properties"`
}

type sarifRule struct {
	ID string `json:"id"`
}

type sarifInvocation struct {
	ExecutionSuccessful bool   `json:"executionSuccessful"`
	ExitCodeDescription string `json:"exitCodeDescription"`
}

type sarifResult struct {
	RuleID  string `json:"ruleId"`
	Level   string `json:"level"`
	Message struct {
		Text string `json:"text"`
	} `json:"message"`
	Locations []sarifLocation `json:"locations"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation,omitzero"`
	Logical []sarifObject `json:"logicalLocations"`
}

type sarifObject struct {
	Name string `json:"fullyQualifiedName"`
	Kind string `json:"kind"`
}

func writeSARIF(w io.Writer, result *api.Result) error {
	run := sarifRun{Invocations: []sarifInvocation{{result.Verdict != api.Error, result.Reason}}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = toolName, version.String(), []sarifRule{}
	run.Properties.Verdict = result.Verdict
	if result.Audit != nil {
		run.Properties.Waived = result.Audit.Waived
	}
	if result.Verdict != api.Error {
		run.Results = []sarifResult{}
	}
	described := map[api.Code]bool{}
	for _, finding := range result.Findings {
		if !described[finding.Code] {
			described[finding.Code] = true
			driver.Rules = append(driver.Rules, sarifRule{string(finding.Code)})
		}
		run.Results = append(run.Results, newSARIFResult(finding))
	}
	return writeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func newSARIFResult(finding api.Finding) sarifResult {
	location := sarifLocation{Logical: []sarifObject{{finding.Object, "resource"}}}
	if finding.File != "" {
		location.Physical.Artifact.URI, location.Physical.Region.StartLine = fileURI(finding.File), finding.Line
	}
	result := sarifResult{RuleID: string(finding.Code), Level: "note", Locations: []sarifLocation{location}}
	switch finding.Severity {
	case api.Critical:
		result.Level = "error"
	case api.Warning:
		result.Level = "warning"
	}
	// Users' text must not read as a link, which SARIF writes [text](target).
	result.Message.Text = strings.ReplaceAll(finding.Object+": "+withFix(finding), "](", `\](`)
	return result
}

func fileURI(path string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(path))}
	if filepath.IsAbs(path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}

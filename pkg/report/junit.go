package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// JUnit is the XML that CI servers show as test results.
const JUnit Format = "junit"

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// writeJUnit has a failure or an error exactly when the command's exit code is not 0.
func writeJUnit(w io.Writer, result *api.Result) error {
	// Each section of the result brings its own cases.
	suite := junitSuite{Cases: slices.Concat([]junitCase{verdictCase(result)}, auditCases(result), runCases(digestOf(result)), comparisonCases(result.Comparison))}
	suite.Name, suite.Tests = toolName, len(suite.Cases)
	for _, c := range suite.Cases {
		switch {
		case c.Failure != nil:
			suite.Failures++
		case c.Error != nil:
			suite.Errors++
		case c.Skipped != nil:
			suite.Skipped++
		}
	}
	document, err := xml.MarshalIndent(junitSuites{junitTotals: suite.junitTotals, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = w.Write(slices.Concat([]byte(xml.Header), document, []byte("\n")))
	return err
}

func verdictCase(result *api.Result) junitCase {
	c := junitCase{Class: toolName, Name: "verdict"}
	problem := &junitProblem{Message: result.Reason, Type: string(result.Verdict)}
	switch result.ExitCode() {
	case api.ExitOK:
		c.Output = strings.TrimPrefix(string(result.Verdict)+": "+result.Reason, ": ")
	case api.ExitFail:
		c.Failure = problem
	default:
		c.Error = problem
	}
	return c
}

func findingCase(finding api.Finding, fails bool) junitCase {
	c := junitCase{Class: cmp.Or(finding.Object, toolName), Name: string(finding.Code), File: finding.File, Line: finding.Line}
	switch {
	case finding.Code == api.NotChecked:
		c.Skipped = &junitProblem{Message: finding.Message}
	case fails:
		c.Failure = &junitProblem{Message: finding.Message, Type: string(finding.Severity), Text: withFix(finding)}
	default:
		c.Output = string(finding.Severity) + ": " + withFix(finding)
	}
	return c
}

func withFix(finding api.Finding) string {
	if finding.Fix == "" {
		return finding.Message
	}
	return finding.Message + "\n\nFix:\n" + finding.Fix
}

// auditCases are one for each finding, waived or not, and one for each workload that no finding names.
func auditCases(result *api.Result) (cases []junitCase) {
	if result.Audit == nil {
		return nil
	}
	named := map[string]bool{}
	for _, finding := range result.Findings {
		named[finding.Object] = true
		cases = append(cases, findingCase(finding, finding.Severity == api.Critical || finding.Severity == api.Warning && result.FailOnWarn))
	}
	for _, finding := range result.Audit.WaivedFindings {
		c := findingCase(finding, false)
		c.Skipped = &junitProblem{Message: "waived"}
		cases = append(cases, c)
	}
	for _, workload := range result.Audit.Workloads {
		if !named[workload.Object] {
			cases = append(cases, junitCase{Class: workload.Object, Name: "audited"})
		}
	}
	return cases
}

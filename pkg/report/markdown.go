package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Markdown is GitHub's, for a pull request or a job summary.
const Markdown Format = "markdown"

func writeMarkdown(w io.Writer, result *api.Result) error {
	out := bufio.NewWriter(w)
	whole := digestOf(result)
	whole.markdown(out, "##")
	for _, part := range whole.Parts {
		part.markdown(out, "###")
	}
	return out.Flush()
}

func (d digest) markdown(w io.Writer, heading string) {
	title := string(d.Verdict)
	if d.Subject != "" {
		title += ": " + d.Subject
	}
	fmt.Fprintf(w, "%s %s\n\n%s\n\n", heading, markdownText(title), markdownText(d.Reason))
	if d.Caveat != "" {
		fmt.Fprintf(w, "**%s**\n\n", d.Caveat)
	}
	for _, each := range d.Facts {
		fmt.Fprintf(w, "- **%s:** %s\n", each.Name, markdownText(each.Text))
	}
	if len(d.Facts) > 0 {
		fmt.Fprintln(w)
	}
	if d.Timeline != nil {
		fenced(w, strings.Join(sparklines(d.Timeline, allCurves), "\n"))
	}
	markdownTable(w, d.Stages)
	for _, table := range d.Tables {
		markdownTable(w, table)
	}
	if len(d.Parts) > 0 { // Their findings are under each.
		return
	}
	for _, finding := range d.Findings {
		fmt.Fprintf(w, "%s# %s\n\n%s\n\n", heading,
			markdownText(fmt.Sprintf("%s: %s %s", finding.Severity, finding.Code, finding.Object)), markdownText(finding.Message))
		fenced(w, finding.Fix)
	}
	if run := d.Run; run != nil {
		fmt.Fprintf(w, "%s\n\n", markdownText(fmt.Sprintf("Run %s of kubectl scale-sentry %s (%s), started %s.", run.ID, run.Command, run.Version, run.StartedAt.Format(wallClock))))
	}
}

// markdownTable takes the first row for the heading. Its writer keeps any error.
func markdownTable(w io.Writer, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	cells := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			cells[i] = append(cells[i], markdownText(cell))
		}
	}
	table := tablewriter.NewTable(w, tablewriter.WithRenderer(renderer.NewMarkdown()),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAlignment(tw.AlignLeft), tablewriter.WithRowAlignment(tw.AlignLeft))
	table.Header(cells[0])
	_, _ = table.Bulk(cells[1:]), table.Render()
	fmt.Fprintln(w)
}

// markdownText stays text. A word that GitHub would make a link, a mention or an emoji of goes
// into a code span, since no escape stops those.
func markdownText(text string) string {
	words := strings.Fields(Plain(text))
	for i, word := range words {
		switch active := linkable(word); {
		case active && !strings.ContainsAny(word, "`|"):
			words[i] = "`" + word + "`"
		case active:
			words[i] = escapeMarkdown(word, "@#:.")
		case i == 0 && strings.Trim(strings.TrimLeft(word, "0123456789"), "-+=.)") == "": // It could begin a list or a rule.
			words[i] = escapeMarkdown(word, "-+=.)")
		default:
			words[i] = escapeMarkdown(word, "")
		}
	}
	return strings.Join(words, " ")
}

func linkable(word string) bool {
	emoji := strings.Count(word, ":") > 1 && strings.ContainsFunc(word, unicode.IsLetter)
	return emoji || strings.ContainsAny(word, "@#") || strings.Contains(word, "://") || strings.Contains(strings.ToLower(word), "www.")
}

func escapeMarkdown(word, also string) string {
	var escaped strings.Builder
	for _, r := range word {
		if strings.ContainsRune("\\`*_[]<>&|~$"+also, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// fenced uses a fence that the text cannot close.
func fenced(w io.Writer, text string) {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if text != "" {
		fmt.Fprintf(w, "%s\n%s\n%s\n\n", fence, plainLines(text), fence)
	}
}

package report

import "strings"

const fixIndent = "    "

// fix has to survive being pasted, so it is wrapped only where a shell allows.
func (p *page) fix(text string) {
	if text == "" {
		return
	}
	indent := fixIndent
	if strings.Contains(text, "<<") { // A here-document ends only at the start of a line.
		indent = ""
	}
	p.line("  Fix:")
	for _, line := range fixLines(text) {
		p.line(indent + line)
	}
}

func fixLines(text string) (lines []string) {
	for line := range strings.SplitSeq(plainLines(text), "\n") {
		for isCommand := strings.HasPrefix(line, "kubectl "); isCommand && len(line) > pageWidth-len(fixIndent); {
			cut := lastBreak(line)
			if cut <= 0 {
				break
			}
			lines, line = append(lines, line[:cut]+` \`), " "+line[cut:]
		}
		lines = append(lines, line)
	}
	return lines
}

// lastBreak is the last flag that begins within the page, and before anything that a shell reads specially.
func lastBreak(command string) int {
	head := command[:pageWidth-len(fixIndent)]
	if special := strings.IndexAny(head, `'"#\<`); special >= 0 {
		head = head[:special]
	}
	if cut := strings.LastIndex(head, " -"); cut > 1 {
		return cut
	}
	return 0
}

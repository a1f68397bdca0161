package report

import (
	"fmt"
	"strings"

	"k8s.io/cli-runtime/pkg/printers"
)

// table lines rows up as kubectl get does, with its writer: tablewriter would add a quarter to a large audit's time.
func (p *page) table(rows [][]string) {
	p.tables = append(p.tables, rows)
	aligned := printers.GetNewTabWriter(p.out)
	for _, row := range rows {
		for i := range row {
			row[i] = Plain(row[i])
		}
		fmt.Fprintln(aligned, strings.Join(row, "\t"))
	}
	_ = aligned.Flush() // The page keeps the error.
}

// columns is a table after a blank line.
func (p *page) columns(rows [][]string) {
	p.blank()
	p.table(rows)
}

// columnsIfRoom is for a table that one screen may have no room for.
func (p *page) columnsIfRoom(rows [][]string) {
	if p.brief && len(p.tables) >= p.mostTables {
		p.tables = append(p.tables, rows)
		return
	}
	p.columns(rows)
}

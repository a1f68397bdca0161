package api

import "fmt"

// Combine makes one document of the results of several validations, with the worst of their verdicts.
func Combine(results []*Result) *Result {
	if len(results) == 1 {
		return results[0]
	}
	all := NewResult()
	all.Results, all.Reason = results, fmt.Sprintf("%d validations were left to the cluster.", len(results))
	for _, result := range results {
		all.Judge(result.Verdict, fmt.Sprintf("The worst of %d validations is %s. %s", len(results), result.Validation.Name, result.Reason))
		all.Interrupted = all.Interrupted || result.Interrupted
		all.Add(result.Findings...)
	}
	if all.Verdict == Pass {
		all.Reason = fmt.Sprintf("All %d validations passed.", len(results))
		if results[0].DryRun != nil {
			all.Reason = fmt.Sprintf("All %d validations passed their dry run.", len(results))
		}
	}
	return all
}

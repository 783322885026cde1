package stat

import (
	"github.com/tare/tare/internal/report"
)

// A jsonReport is the JSON form of saved results.
type jsonReport struct {
	*report.JSONReport
	Results  int      `json:"results"`
	Problems []string `json:"problems"`
}

// JSON returns every row of r, which has been described, and the problems with its inputs' lines.
func JSON(r *Result, opts report.Options, problems []string) any {
	return &jsonReport{JSONReport: report.JSON(r.Report, opts, ""), Results: r.Results, Problems: append([]string{}, problems...)}
}

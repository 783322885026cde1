package statreport

import (
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/stat"
)

// A JSONReport is the JSON form of saved results.
type JSONReport struct {
	*report.JSONReport
	Results  int      `json:"results"`
	Problems []string `json:"problems"`
}

// JSON returns every row of r, which has been described, and the problems with its inputs' lines.
func JSON(r *stat.Result, opts report.Options, problems []string) *JSONReport {
	return &JSONReport{JSONReport: report.JSON(r.Report, opts, ""), Results: r.Results, Problems: append([]string{}, problems...)}
}

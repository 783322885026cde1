package statreport

import (
	"encoding/json"
	"fmt"

	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/stat"
)

// A JSONReport is the JSON form of saved results.
type JSONReport struct {
	*report.JSONReport
	Comparisons []jsonComparison `json:"comparisons,omitzero"`
	Results     int              `json:"results"`
	Problems    []string         `json:"problems"`
}

// A jsonComparison is a row as every command gives it, and then needs_samples.
type jsonComparison struct {
	common any
	needs  int
}

func (c jsonComparison) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal(c.common)
	if err != nil || c.needs == 0 {
		return data, err
	}
	return fmt.Appendf(data[:len(data)-1], `,"needs_samples":%d}`, c.needs), nil
}

// JSON returns every row of r, which has been described, and the problems with its inputs' lines.
func JSON(r *stat.Result, opts report.Options, problems []string) *JSONReport {
	out := &JSONReport{JSONReport: report.JSON(r.Report, opts, ""), Results: r.Results, Problems: append([]string{}, problems...)}
	if common := out.JSONReport.Comparisons; common != nil {
		out.Comparisons = make([]jsonComparison, len(common))
		for i := range common {
			out.Comparisons[i] = jsonComparison{&common[i], moreSamples(&r.Report.Rows[i])}
		}
	}
	return out
}

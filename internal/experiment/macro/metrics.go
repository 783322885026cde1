package macro

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/format/scrape"
	"github.com/tare/tare/internal/result"
)

// A histogram is buckets under a name, with the quantiles to show if not the usual.
type histogram struct {
	name      string
	buckets   scrape.Histogram
	quantiles []float64
}

// scrape returns nil if the scenario has no endpoint, or this side does not serve it.
func (in *instance) scrape() (*scrape.Snapshot, error) {
	if in.trial.Endpoint == "" {
		return nil, nil
	}
	snapshot, err := scrape.Endpoint(in.alive, in.client, in.address(in.trial.Endpoint))
	if err != nil && in.alive.Err() == nil {
		in.trial.bench.Warn("no-metrics", fmt.Sprintf("%s has no metrics of its own: %v", in.job.Run.Role(in.side), err), "correct metrics at "+in.trial.Place("metrics"))
	}
	return snapshot, in.alive.Err()
}

// addMetrics adds the scenario's own rows to the sample, and gathers histograms.
func (w *window) addMetrics() error {
	ended := time.Now()
	after, err := w.scrape()
	if err != nil {
		return err
	}
	scraped := after != nil && w.scraped != nil
	if scraped {
		all := after.Histograms(w.scraped)
		for _, name := range slices.Sorted(maps.Keys(all)) {
			w.sent.histograms = append(w.sent.histograms, histogram{name: name, buckets: all[name]})
		}
	}
	for _, m := range w.trial.Metrics {
		var missing error
		switch {
		case m.Query != "":
			missing = w.query(m, ended)
			if missing != nil && !errors.Is(missing, scrape.ErrNoData) {
				return fmt.Errorf("the query for %s: %w", m.Unit, missing)
			}
		case scraped:
			var value float64
			value, missing = after.Over(w.scraped, w.sent.requests, m.Name, m.Labels)
			if missing == nil {
				w.sent.Set(value, m.Unit)
			}
		}
		if missing != nil {
			w.trial.bench.Warn("metric-missing", fmt.Sprintf("a start of %s has no %s: %v", w.job.Run.Role(w.side), m.Unit, missing),
				"check its [[scenario.metric]]; a query needs Prometheus to scrape several times during the load")
		}
	}
	return nil
}

func (w *window) query(m config.Metric, at time.Time) error {
	w.values["duration"] = wholeUnits(w.sent.Wall.Round(10 * time.Millisecond))
	answer, err := scrape.Query(w.alive, w.client, w.expand(w.trial.Prometheus), w.expand(m.Query), at)
	switch {
	case err != nil:
	case answer.Buckets != nil:
		w.sent.histograms = append(w.sent.histograms, histogram{m.Unit, answer.Buckets, answer.Quantiles})
	default:
		w.sent.Set(answer.Value, m.Unit)
	}
	return err
}

// pool adds the histograms of one start to those of the others.
func pool(all, more []histogram) []histogram {
	for _, h := range more {
		if i := slices.IndexFunc(all, func(old histogram) bool { return old.name == h.name }); i >= 0 {
			all[i].buckets = all[i].buckets.Plus(h.buckets)
		} else {
			all = append(all, h)
		}
	}
	return all
}

func percentiles(histograms []histogram) (all []result.Percentile) {
	bound := func(x float64) *float64 {
		if math.IsInf(x, 0) {
			return nil
		}
		return &x
	}
	for _, h := range histograms {
		if h.quantiles == nil {
			h.quantiles = []float64{0.5, 0.99}
		}
		for _, q := range h.quantiles {
			if estimate, low, high := h.buckets.Quantile(q); !math.IsNaN(estimate) && !math.IsInf(estimate, 0) {
				all = append(all, result.Percentile{Metric: h.name, Q: q, Estimate: estimate, Low: bound(low), High: bound(high)})
			}
		}
	}
	return all
}

package why

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/sys/awake"
)

// IsURL reports whether an argument names a server, not a file or packages.
func IsURL(arg string) bool {
	host, _, _ := strings.Cut(arg, "/")
	return strings.HasPrefix(arg, "http://") || strings.HasPrefix(arg, "https://") ||
		strings.Contains(host, ":") && strings.Contains(arg, "/debug/pprof")
}

// fetch gets the profile that an address names or, if it names none, every
// kind that the server has. It also returns the address without its password.
func (in Reading) fetch(ctx context.Context, address string, r *cause.Report) ([]*input, string, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, "", errors.New("that is not a URL; write one like http://localhost:6060/debug/pprof")
	}
	const defaultLength = 10 * time.Second // keeps a moment of the server's from passing for its usual work
	seconds := math.Ceil(cmp.Or(in.Length, defaultLength).Seconds())
	wanted := []*input{
		{endpoint: "profile", timed: true},
		{endpoint: "allocs", timed: true, metrics: []profdiff.Metric{profdiff.Bytes, profdiff.Objects}},
		{endpoint: "heap", metrics: []profdiff.Metric{profdiff.InUse}},
		{endpoint: "block", timed: true, metrics: []profdiff.Metric{profdiff.Block}},
		{endpoint: "mutex", timed: true, metrics: []profdiff.Metric{profdiff.Mutex}},
	}
	root, last := *u, path.Base(u.Path)
	if last == "goroutine" || slices.ContainsFunc(wanted, func(f *input) bool { return f.endpoint == last }) {
		root.Path, wanted = path.Dir(path.Clean(u.Path)), []*input{{endpoint: last, timed: last == "profile"}}
	} else if strings.Trim(u.Path, "/") == "" {
		root.Path = "/debug/pprof"
	}

	// The server keeps all but the CPU profile anyway, so these do not disturb each other.
	in.Status(fmt.Sprintf("profiling %s for %.0fs", u.Redacted(), seconds))
	var group sync.WaitGroup
	for _, f := range wanted {
		target := root.JoinPath(f.endpoint)
		query := target.Query()
		query.Del("debug")
		if f.timed && !query.Has("seconds") {
			query.Set("seconds", fmt.Sprint(seconds))
		}
		target.RawQuery = query.Encode()
		group.Go(func() { f.err = f.get(ctx, target) })
	}
	group.Wait()

	got := slices.DeleteFunc(slices.Clone(wanted), func(f *input) bool { return f.err != nil })
	if len(got) == 0 || ctx.Err() != nil {
		return nil, "", cmp.Or(ctx.Err(), fmt.Errorf("cannot profile %s: %w", u.Redacted(), wanted[0].err))
	}
	for _, f := range wanted {
		if f.err != nil {
			r.Warn("profile-not-fetched", fmt.Sprintf("the server's /%s is missing from this report: %v", f.endpoint, f.err),
				"the other profiles were read")
		}
	}
	return got, u.Redacted(), nil
}

func (f *input) get(ctx context.Context, target *url.URL) error {
	const (
		patience = 20 * time.Second // beyond the profile's period; guards against a server that never answers
		largest  = 256 << 20        // bytes; guards against an answer with no end
	)
	period, _ := time.ParseDuration(target.Query().Get("seconds") + "s")
	ctx, cancel := awake.WithTimeout(ctx, period+patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("%w; check that the server is running and listens there", cmp.Or(errors.Unwrap(err), err))
	}
	defer response.Body.Close()
	if f.content, err = io.ReadAll(io.LimitReader(response.Body, largest)); err != nil {
		return fmt.Errorf("the answer broke off (%w); try a shorter -time", err)
	}
	words, _, _ := strings.Cut(string(f.content), "\n")
	switch {
	case response.StatusCode == http.StatusNotFound:
		return fmt.Errorf(`%s is not found; the server must import _ "net/http/pprof", and the URL must lead to that`, target.Path)
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("it answers %s: %.200s", response.Status, strings.TrimSpace(words))
	}
	if f.File, err = profdiff.Parse(f.content); err != nil {
		return fmt.Errorf("%s gives no profile: %w", target.Path, err)
	}
	if f.metrics == nil {
		f.metrics = f.Metrics()
	}
	return nil
}

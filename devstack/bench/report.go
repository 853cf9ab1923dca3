package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"sync"
	"text/tabwriter"
)

var peers = []string{"openfga", "spicedb"}

// comparison sets one of Roster's loads against the faster peer's.
type comparison struct {
	name, title  string
	ours, theirs string
	target       float64
}

var comparisons = []comparison{
	{checkC64, "Checks, 64 in flight", checkC64, checkC64, 5},
	{"check_c64_vs_cached", "The same, against cached checks", checkC64, checkCached, 2},
	{checkC1, "Checks, 1 in flight", checkC1, checkC1, 1},
	{batch, "Checks in batches of 50", batch, batch, 10},
	{listProjects, "A Party's Projects", listProjects, listProjects, 3},
	{listMembers, "A Project's members", listMembers, listMembers, 3},
	{httpMembers, "Members over HTTP, with names", httpMembers, listMembers, 2},
}

type report struct {
	mu sync.Mutex
	// Figures are by system, then by load.
	Figures map[string]map[string]figure `json:"figures"`
	Ratios  map[string]float64           `json:"ratios"`
	Notes   map[string]float64           `json:"measurements"`
}

func newReport() *report {
	return &report{Figures: map[string]map[string]figure{}, Ratios: map[string]float64{}, Notes: map[string]float64{}}
}

func (r *report) add(system, load string, result figure) {
	if r.Figures[system] == nil {
		r.Figures[system] = map[string]figure{}
	}
	r.Figures[system][load] = result
	for _, c := range comparisons {
		if ours, theirs := r.Figures["roster"][c.ours], r.fasterPeer(c.theirs); ours.PerSecond > 0 && theirs.PerSecond > 0 {
			r.Ratios[c.name] = ours.PerSecond / theirs.PerSecond
		}
	}
}

func (r *report) fasterPeer(load string) (best figure) {
	for _, peer := range peers {
		if result := r.Figures[peer][load]; result.PerSecond > best.PerSecond {
			best = result
		}
	}
	return best
}

// note may be called while other things are being measured.
func (r *report) note(name string, value float64) {
	log.Printf("%s: %.1f", name, value)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Notes[name] = value
}

func (f figure) String() string {
	if f.PerSecond == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f (%.1f)", f.PerSecond, f.P99Millis)
}

func (r *report) print(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "\nPer second (p99 ms)\tRoster\tOpenFGA\tSpiceDB\tRatio\tTarget")
	others := maps.Clone(r.Figures["roster"])
	for _, c := range comparisons {
		ratio := "-"
		if value, known := r.Ratios[c.name]; known {
			ratio = fmt.Sprintf("%.2f", value)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%.0f\n", c.name, r.Figures["roster"][c.ours], r.Figures["openfga"][c.theirs], r.Figures["spicedb"][c.theirs], ratio, c.target)
		delete(others, c.ours)
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		fmt.Fprintf(table, "%s\t%s\t\t\t\t\n", name, others[name])
	}
	fmt.Fprintln(table)
	for _, name := range slices.Sorted(maps.Keys(r.Notes)) {
		fmt.Fprintf(table, "%s\t%.1f\n", name, r.Notes[name])
	}
}

// save writes the files whose paths are given.
func (r *report) save(jsonPath, chartPath string) error {
	if jsonPath != "" {
		content, err := json.MarshalIndent(r, "", "  ")
		if err != nil {
			return err
		}
		if err := os.WriteFile(jsonPath, append(content, '\n'), 0o644); err != nil {
			return fmt.Errorf("BENCH_OUT: %w", err)
		}
	}
	if chartPath != "" {
		if err := os.WriteFile(chartPath, r.chart(), 0o644); err != nil {
			return fmt.Errorf("BENCH_CHART: %w", err)
		}
	}
	return nil
}

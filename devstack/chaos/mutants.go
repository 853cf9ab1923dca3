package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"roster.internal/devstack/longrun"
	"roster.internal/devstack/stack"
)

// mutant is a service built without one of its fences, and what the checker must then find.
type mutant struct {
	name, service     string
	file, fence, hole string
	provocation       fault
	finds             kind
}

const rules = "project-owner/internal/project/"

var mutants = []mutant{
	{"a notice makes a Project stale", stack.Owner, rules + "decision.go",
		"case status != Ready:", "case status != Ready && status != Pending:", slowReads, wrongYes},
	{"a notice supersedes the read under way", stack.Owner, rules + "project.go",
		"p.ReadAfresh(sequence, AfterNotice, now)", "p.RequestRead(AfterNotice, now)", slowReads, wrongYes},
	{"a sweep cannot clear a notice", stack.Owner, rules + "project.go",
		" && p.Marked == Ready && p.Work.Lease.Sequence < sweep && !p.Work.Lease.live(now)", "", slowReads, wrongYes},
	{"evidence expires", stack.Owner, rules + "authority.go",
		" && now.Before(h.Evidence.ValidUntil)", "", longOutage, wrongYes},
	{"grants expire", stack.Owner, rules + "decision.go",
		"case !s.expires.after(now):", "case false:", calm, wrongYes},
	{"the binding is still established", stack.Owner, rules + "decision.go",
		"case !s.boundTo(party):", "case false:", calm, wrongYes},
	{"the Party is eligible", stack.Owner, rules + "decision.go",
		"case !party.Eligible:", "case false:", calm, wrongYes},
	{"each check reads the Project database", stack.Owner, mirror, mirrorFence, mirrorHole, calm, wrongYes},
	{"each check reads the Party database", stack.Party, mirror, mirrorFence, mirrorHole, calm, wrongYes},
	{"stale is an error, not a no", stack.Owner, rules + "decision.go",
		`Decision{}, Errorf(Stale, "the source status of Project %s is %s", s.ID, status)`, "Decision{Reason: NotAMember}, nil", longOutage, falseNo},
	{"a notice is acknowledged after its receipt", stack.Worker, "source-worker/internal/notice/consume.go",
		"case err == nil:", "case ctx.Err() == nil:", cutAnswers, lostNotice},
	{"an event leaves the outbox once it is stored", stack.Owner, "project-owner/internal/postgres/outbox.go",
		"intents, publishErr = publish(intents)", "_, publishErr = publish(intents)", brokerCrash, brokenEvents},
}

var calm = fault{name: "nothing", inject: func(ctx context.Context, _ *world, _ *rand.Rand) error {
	return longrun.Sleep(ctx, 5*time.Second)
}}

// The hole looks for changes only during one tenth of each second, as a cache with a short life would.
const (
	mirror      = "shared/mirror/mirror.go"
	mirrorFence = "before := t.seen\n"
	mirrorHole  = "before := t.seen\nif before.snapshot != \"\" && time.Now().UnixMilli()%1000 > 100 {\nreturn nil, nil\n}\n"
)

func (m mutant) mutate(source string) (string, error) {
	if count := strings.Count(source, m.fence); count != 1 {
		return "", fmt.Errorf("%s has %q %d times, not once", m.file, m.fence, count)
	}
	return strings.Replace(source, m.fence, m.hole, 1), nil
}

// removeFences shows that the checker can fail. It must run at the root of the checkout.
func removeFences(ctx context.Context, c config) error {
	var problems []error
	for _, m := range mutants {
		if err := m.expose(ctx, c); err != nil {
			problems = append(problems, fmt.Errorf("without %q: %w", m.name, err))
		}
	}
	return errors.Join(problems...)
}

func (m mutant) expose(ctx context.Context, c config) error {
	binDir, err := os.MkdirTemp("", "roster-mutant-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(binDir)
	if err := m.build(ctx, c.binDir, binDir); err != nil {
		return err
	}
	return inWorld(ctx, binDir, func(w *world) error {
		// Most holes show at the first. That of the sweep needs a removal to fall within one, which takes luck.
		const provocations = 15
		t, err := try(ctx, w, c.Seed, func(t *trial) (err error) {
			for i := 0; i < provocations && err == nil; i++ {
				err = t.suffer(ctx, m.provocation, 5*time.Second)
				// The suite may not have recovered yet. An error that lasts is reported by the closing check.
				if violations, _, _ := w.judge(ctx); m.foundIn(violations) > 0 {
					break
				}
			}
			return err
		})
		if err != nil {
			return err
		}
		found := m.foundIn(t.violations)
		log.Printf("without %q: %d × %s", m.name, found, m.finds)
		if found == 0 {
			return errors.New("the checker found nothing")
		}
		return nil
	})
}

func (m mutant) foundIn(violations []violation) int {
	return len(slices.DeleteFunc(slices.Clone(violations), func(v violation) bool { return v.kind != m.finds }))
}

// build fills a folder with the suite's programs, the mutant among them. The checkout is not touched.
func (m mutant) build(ctx context.Context, from, to string) error {
	source, err := os.ReadFile(m.file)
	if err != nil {
		return err
	}
	mutated, err := m.mutate(string(source))
	if err != nil {
		return err
	}
	mutatedFile, overlayFile := filepath.Join(to, "mutated.go"), filepath.Join(to, "overlay.json")
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{m.file: mutatedFile}})
	err = errors.Join(err, os.WriteFile(mutatedFile, []byte(mutated), 0o600), os.WriteFile(overlayFile, overlay, 0o600))
	for _, program := range []string{stack.Owner, stack.Worker, stack.Edge, stack.Party, stack.Provider, "devstack"} {
		if program != m.service {
			err = errors.Join(err, os.Symlink(filepath.Join(from, program), filepath.Join(to, program)))
		}
	}
	if err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-overlay", overlayFile, "-o", to, "./"+m.service)
	build.Stderr = os.Stderr
	return build.Run()
}

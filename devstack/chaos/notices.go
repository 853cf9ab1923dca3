package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/browser"
	"roster.internal/shared/localserver"
)

// notices are the deliveries that a worker has acknowledged. It is safe for concurrent use.
type notices struct {
	mu           sync.Mutex
	acknowledged int
	// unrecorded holds when each was acknowledged, until the owner shows its receipt.
	unrecorded map[*projectv1.Delivery]time.Time
}

// notify sends a webhook until a worker acknowledges it, as Waldur does, and then waits for the owner's receipt.
func (w *world) notify(ctx context.Context, webhook string) error {
	fingerprint := sha256.Sum256([]byte(webhook))
	delivery := &projectv1.Delivery{Provider: "waldur", Instance: w.Instance, Identity: rand.Text(), Fingerprint: fingerprint[:]}
	err := localserver.Await(ctx, "a worker", func(ctx context.Context) error {
		return post(ctx, w.NoticeURLs[mathrand.IntN(len(w.NoticeURLs))], delivery.Identity, webhook)
	})
	if err != nil {
		return err
	}
	w.notices.add(delivery)
	return w.awaitReceipt(ctx, delivery)
}

func post(ctx context.Context, url, identity, webhook string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(webhook))
	if err != nil {
		return err
	}
	request.Header.Set("X-Waldur-Message-Id", identity)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusAccepted {
		return &browser.StatusError{Status: response.StatusCode}
	}
	return nil
}

func (w *world) awaitReceipt(ctx context.Context, delivery *projectv1.Delivery) error {
	return localserver.Await(ctx, "a receipt", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		reply, err := projectv1.LookUpNotice.Call(ctx, w.worker, &projectv1.LookUpNoticeRequest{Delivery: delivery})
		if outcome := reply.GetReceipt().GetOutcome(); outcome != "accepted" {
			return errors.Join(err, fmt.Errorf("its outcome is %q", outcome))
		}
		w.notices.remove(delivery)
		return nil
	})
}

// checkNotices gives the deliveries that are still on their way some time to arrive.
func (w *world) checkNotices(ctx context.Context) (violations []violation) {
	ctx, cancel := context.WithTimeout(ctx, recoveryLimit)
	defer cancel()
	began := time.Now()
	var waiting sync.WaitGroup
	for _, delivery := range w.notices.olderThan(began) {
		waiting.Go(func() { _ = w.awaitReceipt(ctx, delivery) }) // Those that fail stay unrecorded.
	}
	waiting.Wait()
	for _, delivery := range w.notices.olderThan(began) {
		violations = append(violations, violation{lostNotice, delivery.Identity + " was acknowledged and has no receipt"})
	}
	return violations
}

func (n *notices) add(delivery *projectv1.Delivery) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.unrecorded == nil {
		n.unrecorded = map[*projectv1.Delivery]time.Time{}
	}
	n.acknowledged++
	n.unrecorded[delivery] = time.Now()
}

func (n *notices) remove(delivery *projectv1.Delivery) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.unrecorded, delivery)
}

// olderThan lists the unrecorded deliveries that were acknowledged before a time.
func (n *notices) olderThan(moment time.Time) []*projectv1.Delivery {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Keys(n.unrecorded)), func(d *projectv1.Delivery) bool { return n.unrecorded[d].After(moment) })
}

//go:build linux

// The workload that the cluster tests load: an HTTP server whose cost and start-up time are set by flags.
// It logs when it turned ready and when it served its first request, and how many it has served.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func main() {
	burn := flag.Duration("burn", 0, "CPU time that each request uses")
	wait := flag.Duration("wait", 0, "time that each request waits, using no CPU")
	readyAfter := flag.Duration("ready-after", 0, "time until /ready succeeds")
	drain := flag.Duration("drain", 0, "time to keep serving after SIGTERM before closing in good order; 0 exits at once")
	failEvery := flag.Int64("fail-every", 0, "answer every nth request with 500")
	flag.Parse()

	started := time.Now()
	var served atomic.Int64
	var ready atomic.Bool
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		n := served.Add(1)
		if n <= 2 { // The first request of a run is its trial.
			logEvent(fmt.Sprintf("request-%d", n))
		}
		burnCPU(*burn)
		time.Sleep(*wait)
		if *failEvery > 0 && n%*failEvery == 0 {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	mux.HandleFunc("/ready", func(w http.ResponseWriter, _ *http.Request) {
		if time.Since(started) < *readyAfter {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if !ready.Swap(true) {
			logEvent("ready")
		}
	})
	mux.HandleFunc("/served", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, served.Load()) })
	mux.HandleFunc("/cheap", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("/moved", http.RedirectHandler("/", http.StatusFound))
	mux.HandleFunc("/private", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+os.Getenv("TOKEN") {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})

	server := &http.Server{Addr: ":8080", Handler: mux}
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	go func() {
		if err := server.ListenAndServe(); terminated.Err() == nil {
			log.Fatal(err)
		}
	}()
	<-terminated.Done()
	if *drain > 0 {
		time.Sleep(*drain)
		_ = server.Shutdown(context.Background())
	}
}

func logEvent(name string) { fmt.Println(name, time.Now().Format(time.RFC3339Nano)) }

// burnCPU counts the thread's own CPU time, so a request costs the same on a busy machine.
func burnCPU(cost time.Duration) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	used := func() time.Duration {
		var now unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // Fails only for an unknown clock.
		return time.Duration(now.Nano())
	}
	for end := used() + cost; used() < end; {
	}
}

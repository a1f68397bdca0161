//go:build linux

// The workload that the cluster tests load: an HTTP/1.1, HTTP/2 and gRPC server whose cost and start-up time are set by flags.
// It logs when it turned ready and when it served its first request, and how many it has served.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/scale-sentry/kubectl-scale-sentry/test/workers"
)

func main() {
	burn := flag.Duration("burn", 0, "CPU time that each request uses")
	wait := flag.Duration("wait", 0, "time that each request waits, using no CPU")
	readyAfter := flag.Duration("ready-after", 0, "time until /ready succeeds")
	drain := flag.Duration("drain", 0, "time to keep serving after SIGTERM before closing in good order; 0 exits at once")
	failEvery := flag.Int64("fail-every", 0, "answer every nth request with 500")
	cold := flag.Duration("cold", 0, "time after turning ready during which requests get 503")
	workerCount := flag.Int("workers", 0, "how many requests may -wait at once; 0 is any number")
	flag.Parse()
	work := func(http.ResponseWriter, *http.Request) { time.Sleep(*wait) }
	if *workerCount > 0 {
		work = workers.Serve(*workerCount, *wait)
	}

	started := time.Now()
	var served atomic.Int64
	var readyAt atomic.Pointer[time.Time]
	var last atomic.Value
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		n := served.Add(1)
		if n <= 2 { // The first request of a run is its trial.
			logEvent(fmt.Sprintf("request-%d", n))
		}
		burnCPU(*burn)
		work(w, r)
		if since := readyAt.Load(); since != nil && time.Since(*since) < *cold {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if *failEvery > 0 && n%*failEvery == 0 {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	mux.HandleFunc("/ready", func(w http.ResponseWriter, _ *http.Request) {
		if time.Since(started) < *readyAfter {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if readyAt.CompareAndSwap(nil, new(time.Now())) {
			logEvent("ready")
		}
	})
	mux.HandleFunc("/served", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, served.Load()) })
	mux.HandleFunc("/last", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, last.Load()) })
	rpc, checks := grpc.NewServer(), health.NewServer()
	checks.SetServingStatus("billing.v1.Billing", healthpb.HealthCheckResponse_SERVING)
	healthpb.RegisterHealthServer(rpc, checks)
	mux.Handle("/grpc.health.v1.Health/", rpc)
	mux.HandleFunc("/cheap", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("/moved", http.RedirectHandler("/", http.StatusFound))
	mux.HandleFunc("/private", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+os.Getenv("TOKEN") {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})

	server := &http.Server{Addr: ":8080", Protocols: &http.Protocols{}}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The kubelet's probes and the tests' own questions come to the pod's address.
		if _, err := netip.ParseAddrPort(r.Host); err != nil && r.URL.Path != "/last" {
			last.Store(describe(r))
		}
		mux.ServeHTTP(w, r)
	})
	if pair, err := tls.X509KeyPair([]byte(os.Getenv("tls.crt")), []byte(os.Getenv("tls.key"))); err == nil {
		secure := &http.Server{Addr: ":8443", Handler: server.Handler, TLSConfig: &tls.Config{Certificates: []tls.Certificate{pair}}}
		go func() { log.Fatal(secure.ListenAndServeTLS("", "")) }()
	}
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

// describe says how a request came: its protocol and URL, and the scheme that an edge saw.
func describe(r *http.Request) string {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s://%s%s %s", r.Proto, scheme, r.Host, r.URL.Path, r.Header.Get("X-Forwarded-Proto")))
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

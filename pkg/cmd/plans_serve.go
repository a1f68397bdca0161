package cmd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
)

const plansPath = "/api/test-plans/"

func newPlansServe(streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the catalog as JSON over HTTP",
		Long: `Serve the catalog until interrupted, deprecated plans included.

  GET /api/test-plans/catalog       as: plans list --all -o json
  GET /api/test-plans/IDENTIFIER    as: plans show IDENTIFIER -o json`,
		Example: `  # On loopback
  kubectl scale-sentry plans serve

  # Your own catalog, to other machines too
  kubectl scale-sentry plans serve --catalog catalog.yaml --listen :8080`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	var source catalogFlag
	source.add(command)
	address := command.Flags().String("listen", "127.0.0.1:8080", "`HOST:PORT` to listen on; port 0 picks a free one")
	command.RunE = func(command *cobra.Command, _ []string) error {
		catalog, err := source.read()
		if err != nil {
			return err
		}
		listener, err := net.Listen("tcp", *address)
		if err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
		fmt.Fprintf(streams.ErrOut, "Serving http://%s%scatalog\n", listener.Addr(), plansPath)
		server := &http.Server{Handler: plansHandler(catalog), ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute}
		defer context.AfterFunc(command.Context(), func() { _ = server.Close() })()
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}
	return command
}

// plansHandler passes over errors in writing: they mean that the client has gone.
func plansHandler(catalog *plan.Catalog) http.Handler {
	type refusal struct {
		Error string `json:"error"`
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+plansPath+"{identifier}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch found, err := catalog.Find(r.PathValue("identifier")); {
		case r.PathValue("identifier") == "catalog":
			_ = report.WriteDocument(w, report.JSON, catalog)
		case err != nil:
			w.WriteHeader(http.StatusNotFound)
			_ = report.WriteDocument(w, report.JSON, refusal{err.Error()})
		default:
			_ = report.WriteDocument(w, report.JSON, found)
		}
	})
	return mux
}

package analyze

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"google.golang.org/grpc/codes"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// Trial is the outcome of the trial request, or nil before it.
func (a *Analysis) Trial() *load.Trial { return a.generators.trial }

func (a *Analysis) judgeTrial(result *api.Result) {
	trial := a.Trial()
	switch {
	case trial == nil:
	case trial.Class != "":
		outcome := trial.Detail
		if trial.Class == load.Status {
			outcome = fmt.Sprintf("%d %s", trial.Code, http.StatusText(trial.Code))
		}
		cause, fix := a.trialCause(trial)
		a.conclude(result, api.Error, "The trial request failed, so no load was sent.", api.Finding{
			Code:    TrialFailed,
			Message: fmt.Sprintf("The request to %s ended in: %s. %s", a.route.URL, cmp.Or(outcome, string(trial.Class)), cause),
			Fix:     fix,
		})
	case trial.Code/100 == 3 && trial.Code != http.StatusNotModified:
		a.conclude(result, api.Warn, "The target redirects, so the load measured the redirect and not what lies behind it.", api.Finding{
			Code: TrialRedirected,
			Message: fmt.Sprintf("%s answered %d with the location %q. Redirects are not followed: name the final address.",
				a.route.URL, trial.Code, trial.Location),
		})
	}
}

func (a *Analysis) trialCause(trial *load.Trial) (cause, fix string) {
	service := a.route.Service
	if !a.route.Direct {
		service = nil
	}
	switch {
	case trial.Class == load.Status:
		return a.statusCause(trial.Code)
	case trial.Class == load.GRPCStatus:
		return grpcCause(codes.Code(trial.Code))
	case trial.Class == load.BadRequest:
		return "Check --method and --body.", ""
	case trial.Class == load.NotServing:
		return "The server calls itself unhealthy even without load, or --grpc-service names a service that is down.", ""
	case trial.Class == load.TLSFailed && strings.Contains(trial.Detail, "certificate required"):
		return "The server wants a client certificate.", "--target-cert FILE --target-key FILE"
	case trial.Class == load.TLSFailed && !strings.Contains(trial.Detail, "certificate"):
		return "The port may not speak TLS, or not this --protocol.", ""
	case !trial.Connected && a.route.Protocol == load.HTTP3 && trial.Class != load.DNSFailed:
		return "HTTP/3 runs over UDP, which the port may not serve or a firewall may drop.", "--protocol http2"
	case trial.Class == load.TLSFailed:
		return "The server's certificate may come from a private CA or bear another name.", "--target-ca FILE --target-sni NAME"
	case trial.Class == load.DNSFailed:
		return "The name does not resolve from where the load is sent.", ""
	case trial.Class == load.Timeout && trial.Connected:
		return "The server took the connection and did not answer in time.", "--target-timeout 30s"
	case service == nil && !trial.Connected:
		return "Check the host and the port.", ""
	case service == nil:
		return "The port may expect TLS or another --protocol.", ""
	case trial.Class == load.Refused:
		return fmt.Sprintf("The Service forwards to port %s of the pods, where nothing listens, or a NetworkPolicy rejects the generator. Pass --port if it has another port.",
			a.route.TargetPort), service.Kubectl("describe")
	case !trial.Connected:
		return "A NetworkPolicy probably drops it. Let in pods with the label app.kubernetes.io/managed-by=scale-sentry, or give the generator a label that is let in with --pod-label.",
			"kubectl describe networkpolicy -n " + shellescape.Quote(service.Namespace)
	default:
		return "The port may expect TLS or another protocol, or a mesh may require mutual TLS of a generator that has no sidecar.",
			"--scheme https   # or --protocol, or --pod-label sidecar.istio.io/inject=true"
	}
}

func grpcCause(code codes.Code) (cause, fix string) {
	switch code {
	case codes.Unauthenticated, codes.PermissionDenied:
		return "The call needs credentials.", "--header 'Authorization: Bearer TOKEN'"
	case codes.Unimplemented:
		return "The server lacks the method, which is grpc.health.v1.Health/Check unless --method names another.", ""
	default:
		return "Check the method and its message, or the health check's --grpc-service.", ""
	}
}

func (a *Analysis) statusCause(code int) (cause, fix string) {
	switch code {
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		if a.route.Via != nil {
			return "The edge has not taken up the route, or the server has no such path or method.", a.route.Via.Kubectl("describe")
		}
		if a.route.Service == nil {
			return "The server has no such path or method.", ""
		}
		return "The server has no such path or method. Name one that does typical work.", "--path " + shellescape.Quote(cmp.Or(a.route.ProbePath, "/PATH"))
	case http.StatusUnauthorized, http.StatusForbidden:
		return "The path needs credentials, or a mesh's authorization policy turns the caller away.", "--header 'Authorization: Bearer TOKEN'"
	case http.StatusBadRequest, http.StatusUpgradeRequired:
		return "The port may expect TLS or another protocol, or the path a header or a body.", ""
	default:
		return "The server fails this request even without load.", ""
	}
}

// Trials is how many trial requests have been reported.
func (a *Analysis) Trials() int { return a.generators.trials }

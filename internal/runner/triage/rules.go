// Package triage reads the output of a test or a set-up step and says whether it passed and, if not, whose fault it is.
package triage

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shardline/shardline/shards"
)

// Kinds that the code below treats specially. The table has the rest.
const (
	kindAssertion = "assertion"
	kindImport    = "import"
	kindSyntax    = "syntax"
	kindDownload  = "download"
	kindRuntime   = "runtime"
	kindTimeout   = "timeout"
	kindExit      = "exit"
	kindProject   = "project"
)

// role says how far a line can be taken for the origin of a failure.
type role int

const (
	origin  role = iota // it can be the root error
	mention             // likewise, but only on a line that reports an error: the words alone are too common
	symptom             // it usually follows from another error, so it counts only if there is none
)

type rule struct {
	cause shards.Cause
	kind  string
	role  role
	*pattern
}

func newRule(cause shards.Cause, kind string, role role, phrases ...string) rule {
	return rule{cause, kind, role, newPattern(strings.Join(phrases, "|"))}
}

// raised matches the line that reports one of the given exceptions.
func raised(names string) string { return `(?:^|[ .])(?:` + names + `)(?::|$)` }

// builtIn is the table of known errors. The first row that matches a line decides.
var builtIn = sync.OnceValue(func() []rule {
	const code, machine, unknown = shards.CauseCode, shards.CauseMachine, shards.CauseUnknown
	return []rule{
		// An assertion is the code's, whatever its message quotes.
		newRule(code, kindAssertion, origin, raised(`AssertionError`), `^assert `, `^Failed: DID NOT `),
		// The driver's own libraries come with the machine.
		// The toolkit's (libcudart, libascendcl) are the project's choice.
		newRule(machine, "driver", origin,
			`(?:libcuda|libnvidia-ml|libascend_hal|libdrvdsmi_host|libdcmi|libc_sec)\.so[.\d]*: `+
				`cannot open shared object`,
			`(?:npu|nvidia)-smi: error while loading`),
		newRule(code, kindImport, origin, raised(`ImportError|ModuleNotFoundError`)),
		newRule(code, kindSyntax, origin, raised(`SyntaxError|IndentationError|TabError`)),
		newRule(machine, "port", origin, `ValueError: .*port.* at \d+ is not available in`), // SGLang's own check
		// Memory may be held by a stranger, or be asked for by the change.
		newRule(unknown, "memory", origin, `(?i:out of memory)`, `OutOfMemoryError`, raised(`MemoryError`),
			`Free memory on device`),
		newRule(code, "exception", origin,
			raised(`TypeError|ValueError|KeyError|IndexError|NameError|AttributeError`),
			raised(`UnboundLocalError|ZeroDivisionError|NotImplementedError|RecursionError`)),
		// A kernel that misbehaved. ACL 507015, 507018, 507035: an exception on the AI Core, AI CPU, vector core.
		newRule(code, "kernel", origin,
			`illegal memory access`, `illegal instruction was encountered`, `device-side assert triggered`,
			`misaligned address`, `(?:error code is|error code:?|retCode=) ?5070(?:15|18|35|4[2-5])\b`,
			`Xid \([^)]*\): (?:13|31|43),`),

		// ACL 507053 to 507055: uncorrectable device memory.
		newRule(machine, "ecc", origin,
			`(?i:uncorrectable ECC error|double.bit ECC error|multi.bit ECC error)`, `ECC_UNCORRECTABLE`,
			`cudaErrorECCUncorrectable`, `\bUCE ERROR`, `(?:error code is|error code:?|retCode=) ?50705[345]\b`,
			`Xid \([^)]*\): (?:48|64|94|95|140),`),
		// ACL 507010: lost heartbeat; 507033: the device did not start; 507056: a link between devices broke.
		newRule(machine, "device", origin,
			`fallen off the bus`, `GPU is lost`, `GPU requires reset`, `Unable to determine the device handle`,
			`No devices were found`, `uncorrectable NVLink error`, `NVLINK_UNCORRECTABLE`, `busy or unavailable`,
			`CUDA_ERROR_DEVICE_UNAVAILABLE`, `Xid \([^)]*\): (?:62|74|79|119|120|143|149|154),`,
			`(?:error code is|error code:?|retCode=) ?5070(?:10|33|56)\b`, `Failed to open device`, `HCCS LINK ERROR`,
			`The network port is down`, `because the device is used`, `error gathering device information`),
		newRule(machine, "driver", origin,
			`Failed to initialize NVML`, `Driver/library version mismatch`, `NVIDIA-SMI has failed`,
			`Found no NVIDIA driver`, `NVMLError_(?:DriverNotLoaded|LibRmVersionMismatch|GpuIsLost)`,
			`CUDA driver version is insufficient`, `CUDA driver initialization failed`,
			`unsupported display driver / cuda driver combination`, `system not yet initialized`,
			`CUDA_ERROR_SYSTEM_(?:NOT_READY|DRIVER_MISMATCH)`,
			`nvidia-container-cli: (?:initialization|device|detection) error`, `could not select device driver`,
			`dcmi mod(?:ule|el) initialized? failed`),
		newRule(machine, "device", mention, `no CUDA-capable device is detected`, `No CUDA GPUs are available`,
			`CUDA_ERROR_NO_DEVICE`),
		newRule(machine, "port", mention,
			`(?i:address already in use)`, `EADDRINUSE`, `port is already allocated`,
			`Failed to bind the IP port`, `Bind_IP_Port`, `listen on ip\[.*port\[\d+\] fail`),
		newRule(machine, "disk", mention,
			`(?i:no space left on device|disk quota exceeded|read-only file system|`+
				`input/output error|stale file handle)`,
			`\bENOSPC\b`, `have enough free space in`),
		newRule(machine, "runner", origin,
			runnerLost, runnerStopped, jobNotPickedUp, `Cannot connect to the Docker daemon`),

		// A server on this machine is the test's own, and a name that a server does not know is misspelt.
		newRule(unknown, "connection", symptom,
			`(?:host='|://|connect to (?:host )?)(?:localhost|127\.0\.0\.\d|0\.0\.0\.0|\[::1\])`),
		newRule(code, "not-found", origin,
			`\b40[134] Client Error`, `(?:HTTP [Ee]rror|returned error:) 40[134]\b`,
			`(?:Repository|Revision)NotFoundError`, `GatedRepoError`, `is not a valid model identifier`,
			`manifest unknown`, `couldn't find remote ref`),
		// A status counts only beside a remote address: the server under test answers 429 and 503 too.
		newRule(machine, kindDownload, mention,
			`(?:\b(?:429|50[0234]) (?:Client|Server) Error|HTTP [Ee]rror (?:429|50[0234])\b|`+
				`(?:Client|Server) error '(?:429|50[0234])).*https://`,
			`returned error: (?:429|50[0234])\b`, `HTTP (?:429|50[0234]) curl`, `unexpected HTTP status: 50[0234]`,
			`HTTP status (?:server error|client error \((?:408|416|429))`,
			`toomanyrequests`, `Temporary failure (?:in name resolution|resolving)`, `Name or service not known`,
			`Could not resolve (?:host|proxy)`, `dial tcp.*(?:no such host|i/o timeout|server misbehaving)`,
			`Network is unreachable`, `No route to host`, `HTTPSConnectionPool\(.*(?:timed out|Max retries exceeded)`,
			`Cannot connect to host \S+:443`, `Retrying \(Retry\(.*after connection broken`,
			`CondaHTTPError: HTTP (?:000|429|50[0234])`, `TLS handshake timeout`, `while waiting for connection`,
			`curl: \((?:7|18|28|35|52|56|92)\)`, `RPC failed; curl`, `fatal: early EOF`,
			`unable to access '.*(?:Failed to connect|timed out|reset by peer|TLS|SSL_|Empty reply)`,
			`Failed to fetch .*(?: 50[0234] |timed out|Connection failed|`+
				`Could not connect|Unable to connect|Hash Sum mismatch)`,
			`Could not connect to \S+:(?:80|443)\b`),
		newRule(machine, "lock", origin, `Could not get lock /var/`),

		newRule(code, "build", origin, `\.(?:c|cc|cpp|cu|h|hpp)[:(][\d:)]+ (?:fatal )?error:`, `CMake Error`),
		newRule(code, "dependency", symptom,
			`No matching distribution found`, `ResolutionImpossible`, `No solution found when resolving`,
			`Unable to locate package`),
		// A driver's or collective library's call failed; the lines after it may say why.
		newRule(unknown, kindRuntime, origin, ` function error: `, `NCCL error`, `CUDA error: `,
			`Getting socket times out`),
		newRule(unknown, "hang", origin, `Watchdog (?:caught|timeout)`),
		newRule(unknown, "crash", origin, `Fatal Python error: `, `Segmentation fault`),
		newRule(unknown, "connection", symptom,
			`Connection(?:Refused|Reset|Aborted)?Error`, `BrokenPipeError`, `RemoteDisconnected`, `IncompleteRead`,
			`ProtocolError`, `ConnectError`, `\bSSL\w*Error`, `\bEOFError`, `TimeoutError`, `ReadTimeout`,
			`ConnectTimeout`, `HTTP(?:Status)?Error`, `URLError`, `LocalEntryNotFoundError`, `We couldn't connect to`),
		newRule(unknown, "process", symptom,
			`See root cause above`, `EngineDeadError`, `initialization failed due to an exception`,
			`CalledProcessError`, `ChildFailedError`, `ProcessRaisedException`, `ExceptionGroup: `,
			`(?i:server (?:process )?(?:exited|terminated|failed to start))`, `retry\(\) exceed`,
			`PTA call acl api failed`, `ERR99999`),
	}
})

// Rules are the known errors: a project's own, then the built-in ones. They are safe for concurrent use.
type Rules struct {
	load func() ([]rule, *prefilter) // the prefilter is for the rules and the other patterns
}

// NewRules adds a project's regular expressions for errors of the machine and of the code.
// A line that both match is the code's.
func NewRules(machine, code []string) (*Rules, error) {
	codeRules, codeErr := projectRules(shards.CauseCode, code)
	machineRules, machineErr := projectRules(shards.CauseMachine, machine)
	if err := errors.Join(machineErr, codeErr); err != nil {
		return nil, err
	}
	if len(machine)+len(code) == 0 {
		return builtInRules, nil
	}
	return newRules(slices.Concat(codeRules, machineRules)), nil
}

// builtInRules is shared, since a prefilter takes some milliseconds to build.
var builtInRules = newRules(nil)

func newRules(project []rule) *Rules {
	return &Rules{sync.OnceValues(func() ([]rule, *prefilter) {
		rules := slices.Concat(project, builtIn())
		patterns := slices.Concat(summaryPatterns, errorPatterns)
		for _, r := range rules {
			patterns = append(patterns, r.pattern)
		}
		return rules, newPrefilter(patterns)
	})}
}

func projectRules(cause shards.Cause, exprs []string) ([]rule, error) {
	var rules []rule
	var errs []error
	for _, expr := range exprs {
		re, err := regexp.Compile(expr)
		switch {
		case err != nil:
			errs = append(errs, fmt.Errorf("%s pattern %q: %w", cause, expr, err))
		case re.MatchString(""):
			err := fmt.Errorf("%s pattern %q matches an empty line; name some of the error's text", cause, expr)
			errs = append(errs, err)
		default:
			rules = append(rules, newRule(cause, kindProject, origin, expr))
		}
	}
	return rules, errors.Join(errs...)
}

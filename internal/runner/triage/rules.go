// Package triage says whose fault a failed test or set-up step seems to be, from its exception and its output.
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
	kindDownload  = shards.KindDownload
	kindException = "exception"
	kindRuntime   = "runtime"
	kindTimeout   = "timeout"
	kindExit      = "exit"
)

// KindProject is the kind of an error that one of a project's own patterns matches.
const KindProject = "project"

// role says how far a line can be taken for the origin of a failure.
type role int

const (
	origin   role = iota // it can be the root error
	mention              // likewise, but only on a line that reports an error: the words alone are too common
	symptom              // it usually follows from another error, so it counts only if there is none
	hardware             // only hardware can cause it, so it is the root even if the program survived it
	inSetup              // an origin, but only in a set-up step: in a test it may come from the server under test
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

// driverMissing is what a machine says that has no accelerator at all.
var driverMissing = newPattern(`cannot open shared object|error while loading|Found no NVIDIA driver|` +
	`NVIDIA-SMI has failed|(?i:driver ?not ?loaded)|NVML Shared Library Not Found|driver version is insufficient|` +
	`no CUDA-capable device|No CUDA GPUs|CUDA_ERROR_NO_DEVICE|No devices were found|could not select device driver`)

// builtIn is the table of known errors. The first row that matches a line decides.
var builtIn = sync.OnceValue(func() []rule {
	const code, machine, unknown = shards.CauseCode, shards.CauseMachine, shards.CauseUnknown
	// What a server answers that is overloaded or down. 520 to 524 are Cloudflare's.
	const busy = `(?:429|50[0234]|52[0-4])`
	const busyPhrase = busy + `:? +(?i:Too Many Requests|Internal Server Error|Bad Gateway|` +
		`Service (?:Temporarily )?Unavailable|Gateway Time)`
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
		newRule(code, kindException, origin,
			raised(`TypeError|ValueError|KeyError|IndexError|NameError|AttributeError`),
			raised(`UnboundLocalError|ZeroDivisionError|NotImplementedError|RecursionError`)),
		// A kernel that misbehaved. ACL 507015, 507018, 507035: an exception on the AI Core, AI CPU, vector core.
		newRule(code, "kernel", origin,
			`illegal memory access`, `illegal instruction was encountered`, `device-side assert triggered`,
			`misaligned address`, `(?:error code is|error code:?|retCode=) ?5070(?:15|18|35|4[2-5])\b`,
			`Xid \([^)]*\): (?:13|31|43),`),

		// ACL 507053 to 507055: uncorrectable device memory.
		newRule(machine, "ecc", hardware,
			`(?i:uncorrectable ECC error|double.bit ECC error|multi.bit ECC error)`, `ECC_UNCORRECTABLE`,
			`cudaErrorECCUncorrectable`, `\bUCE ERROR`, `(?:error code is|error code:?|retCode=) ?50705[345]\b`,
			`Xid \([^)]*\): (?:48|64|94|95|140),`),
		// ACL 507010: lost heartbeat; 507056: a link between devices broke. NVLS is the work of NVIDIA's switches.
		newRule(machine, "device", hardware,
			`fallen off the bus`, `GPU is lost`, `GPU requires reset`, `Unable to determine the device handle`,
			`uncorrectable NVLink error`, `NVLINK_UNCORRECTABLE`, `Xid \([^)]*\): (?:62|74|79|119|120|143|149|154),`,
			`(?:error code is|error code:?|retCode=) ?5070(?:10|56)\b`, `HCCS LINK ERROR`, `The network port is down`,
			`transport/nvls\.cc:\d+ NCCL WARN Cuda failure`, `Failed to bind NVLink SHARP`,
			`Invalid access of peer GPU memory over nvlink or a hardware error`),
		// ACL 507033: the device did not start.
		newRule(machine, "device", origin,
			`No devices were found`, `busy or unavailable`, `CUDA_ERROR_DEVICE_UNAVAILABLE`,
			`cudaErrorDevicesUnavailable`, `(?:error code is|error code:?|retCode=) ?507033\b`,
			`Failed to open device`, `TsdOpen failed`, `because the device is used`,
			`error gathering device information`),
		// The network between devices: InfiniBand and RoCE.
		newRule(machine, "link", origin,
			`NET/IBP? ?: ?Got (?:completion|async)`, `IBV_WC_RETRY_EXC_ERR`, `Call to ibv_\w+ failed`, `(?i:error cqe)`),
		newRule(machine, "driver", origin,
			`Failed to initialize NVML`, `Driver/library version mismatch`, `NVIDIA-SMI has failed`,
			`Found no NVIDIA driver`, `NVMLError_(?:DriverNotLoaded|LibRmVersionMismatch|GpuIsLost)`,
			`CUDA driver version is insufficient`, `CUDA driver initialization failed`,
			`unsupported display driver / cuda driver combination`, `system not yet initialized`,
			`CUDA_ERROR_SYSTEM_(?:NOT_READY|DRIVER_MISMATCH)`,
			`nvidia-container-cli: (?:initialization|device|detection) error`, `could not select device driver`,
			`dcmi mod(?:ule|el) initialized? failed`, `CUDA unknown error`, `forward compatibility was attempted`,
			`NVML_ERROR_(?:DRIVER_NOT_LOADED|LIB_RM_VERSION_MISMATCH|GPU_IS_LOST)`,
			`NVIDIA driver on your system is too old`, `nvidia-persistenced/socket: no such file`),
		newRule(machine, "device", mention, `no CUDA-capable device is detected`, `No CUDA GPUs are available`,
			`CUDA_ERROR_NO_DEVICE`),
		newRule(machine, "port", mention,
			`(?i:address already in use)`, `EADDRINUSE`, `port is already allocated`,
			`Failed to bind the IP port`, `Bind_IP_Port`, `listen on ip\[.*port\[\d+\] fail`),
		newRule(machine, "disk", mention,
			`(?i:no space left on device|disk quota exceeded|read-only file system|`+
				`input/output error|stale (?:NFS )?file handle|structure needs cleaning|not enough space on the disk)`,
			`\bENOSPC\b`, `have enough free space in`),
		newRule(machine, "runner", origin,
			runnerLost, runnerStopped, jobNotPickedUp, `Cannot connect to the Docker daemon`),
		// What Kubernetes says of a node. A pod that exceeds its own limits is not among these.
		newRule(machine, "node", origin,
			`node was low on resource`, `node had condition`, `NodeNotReady`, `NodeLost`, `imminent node shutdown`,
			`(?i:failed (?:to )?create pod ?sandbox)`, `FailedCreatePodSandBox`, `UnexpectedAdmissionError`,
			`Node didn't have enough resource`,
			`error dialing backend`, `etcdserver: (?:request timed out|leader changed)`),

		// A server on this machine is the test's own, and a name that a server does not know is misspelt.
		newRule(unknown, "connection", symptom,
			`(?:host='|://|connect to (?:host )?|dial tcp )(?:localhost|127\.0\.0\.\d|0\.0\.0\.0|\[::1\])`),
		newRule(code, "not-found", origin,
			`\b40[134] Client Error`, `(?:HTTP [Ee]rror|returned error:) 40[134]\b`,
			`(?:Repository|Revision)NotFoundError`, `GatedRepoError`, `is not a valid model identifier`,
			`manifest unknown`, `couldn't find remote ref`),
		// A status counts only beside a remote address or in a downloader's own words: the server under test answers
		// 429 and 503 too.
		newRule(machine, kindDownload, mention,
			`(?:\b`+busy+` (?:Client|Server) Error|HTTP [Ee]rror `+busy+`\b|`+
				`(?:Client|Server) error '`+busy+`).*https://`,
			`https://.*\b`+busyPhrase, busyPhrase+`.*https://`, `returned error: `+busy+`\b`,
			`HTTP (?:429|50[0234]) curl`, `unexpected HTTP status: 5\d\d`, `toomanyrequests`, `rate limit your IP`,
			`API rate limit exceeded`, `HfHubHTTPError: `+busy, `Unexpected HTTP response: `+busy,
			// Names and routes.
			`Temporary failure (?:in name resolution|resolving)`, `Name or service not known`, `EAI_AGAIN`,
			`Could not resolve (?:host|proxy)`, `unable to resolve host address`, `failed to lookup address`,
			`dial tcp.*(?:no such host|i/o timeout|server misbehaving)`, `Network is unreachable`, `No route to host`,
			// Python's clients, pip and the model hubs.
			`HTTPSConnectionPool\(.*(?:timed out|Max retries exceeded)`, `Cannot connect to host \S+:443`,
			`Retrying \(Retry\(.*after connection broken`, `incomplete-download`, `handshake operation timed out`,
			`Consistency check failed: file should be of size`, `CAS service error`,
			// uv and conda.
			`HTTP status (?:server error|client error \((?:408|416|429))`, `error sending request for url`,
			`Request failed after \d+ retries`, `due to network timeout`, `CondaHTTPError: HTTP (?:000|`+busy+`)`,
			`Download error \((?:6|7|18|28|35|52|56|92)\)`,
			// Docker, curl, git and apt.
			`TLS handshake timeout`, `while waiting for connection`, `:443: (?:read: connection reset|i/o timeout)`,
			`curl: \((?:7|18|28|35|52|56|92)\)`, `RPC failed; curl`, `fatal: early EOF`,
			`remote end hung up unexpectedly`, `Could not reach any registry`,
			`unable to access '.*(?:Failed to connect|timed out|reset by peer|TLS|SSL_|Empty reply)`,
			`Failed to fetch .*(?: 50[0234] |timed out|Connection failed|`+
				`Could not connect|Unable to connect|Hash Sum mismatch|unexpected size)`,
			`Could not connect to \S+:(?:80|443)\b`),
		newRule(machine, kindDownload, inSetup,
			busyPhrase, `HTTP (?:[Ee]rror )?`+busy+`\b`, `(?i:connection (?:reset|timed out|broken))`,
			`IncompleteRead`, `RemoteDisconnected`, `ECONNRESET`, `ETIMEDOUT`, `(?i:operation timed out)`,
			`UNEXPECTED_EOF_WHILE_READING`),
		newRule(machine, "lock", origin, `Could not get lock /var/`),

		newRule(code, "build", origin, `\.(?:c|cc|cpp|cu|h|hpp)[:(][\d:)]+ (?:fatal )?error:`, `CMake Error`),
		newRule(code, "dependency", symptom,
			`No matching distribution found`, `ResolutionImpossible`, `No solution found when resolving`,
			`Unable to locate package`, `ResolvePackageNotFound`, `PackagesNotFoundError`),
		// A driver's or collective library's call failed; the lines after it may say why.
		newRule(unknown, kindRuntime, origin, ` function error: `, `NCCL error`, `CUDA error: `),
		newRule(unknown, "hang", symptom, `Watchdog (?:caught|timeout)`, `Getting socket times out`),
		newRule(unknown, "crash", origin, `Fatal Python error: `, `Segmentation fault`),
		newRule(unknown, "connection", symptom,
			`Connection(?:Refused|Reset|Aborted)?Error`, `BrokenPipeError`, `RemoteDisconnected`, `IncompleteRead`,
			`ProtocolError`, `ConnectError`, `\bSSL\w*Error`, `\bEOFError`, `TimeoutError`, `ReadTimeout`,
			`ConnectTimeout`, `HTTP(?:Status)?Error`, `URLError`, `LocalEntryNotFoundError`, `We couldn't connect to`),
		newRule(unknown, "process", symptom,
			`See root cause above`, `EngineDeadError`, `initialization failed due to an exception`,
			`CalledProcessError`, `ChildFailedError`, `ProcessRaisedException`, `ExceptionGroup: `,
			`ProcessExitedException`, `BrokenProcessPool`, `TimeoutExpired`,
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
			rules = append(rules, newRule(cause, KindProject, origin, expr))
		}
	}
	return rules, errors.Join(errs...)
}

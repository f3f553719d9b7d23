package domain

// Blocker says what keeps something from happening. The zero value is none.
type Blocker struct {
	Cause   BlockerCause `json:"cause"`
	Message string       `json:"message"`
}

// BlockerCause classifies a [Blocker].
type BlockerCause string

// What keeps a group from starting a server.
const (
	GroupDisabled         BlockerCause = "GROUP_DISABLED"
	GroupMaximumReached   BlockerCause = "GROUP_MAXIMUM_REACHED"
	VariantsFailing       BlockerCause = "VARIANTS_FAILING"
	CrashBackoff          BlockerCause = "CRASH_BACKOFF"
	DownloadMissing       BlockerCause = "DOWNLOAD_MISSING"
	NoOnlineHost          BlockerCause = "NO_ONLINE_HOST"
	InsufficientCPU       BlockerCause = "INSUFFICIENT_CPU"
	InsufficientMemory    BlockerCause = "INSUFFICIENT_MEMORY"
	InsufficientResources BlockerCause = "INSUFFICIENT_RESOURCES"
	NothingToRun          BlockerCause = "NOTHING_TO_RUN"
	PredecessorAlive      BlockerCause = "PREDECESSOR_ALIVE"
	PublicPortTaken       BlockerCause = "PUBLIC_PORT_TAKEN"
)

// What keeps a persistent server from starting, or its world's job from going on.
const (
	WorldNotThere   BlockerCause = "WORLD_MISSING"
	WorldTooNew     BlockerCause = "WORLD_TOO_NEW"
	WorldOutOfReach BlockerCause = "WORLD_OUT_OF_REACH"
	AwaitingJob     BlockerCause = "WORLD_JOB"
	AwaitingBackup  BlockerCause = "BACKUP"
	AwaitingTarget  BlockerCause = "TARGET_HOST"
)

// What a ticket waits for, besides a server that cannot be started.
const (
	AwaitingPlayers  BlockerCause = "MORE_PLAYERS"
	AwaitingParties  BlockerCause = "COMPATIBLE_PARTIES"
	AwaitingRating   BlockerCause = "SIMILAR_RATING"
	AwaitingVariant  BlockerCause = "COMMON_VARIANT"
	AwaitingTurn     BlockerCause = "TURN"
	AwaitingBoot     BlockerCause = "SERVER_STARTING"
	AwaitingArrivals BlockerCause = "TRANSFER"
	AwaitingGame     BlockerCause = "GAME_START"
)

// What a server or a host waits for.
const (
	AwaitingHost       BlockerCause = "HOST_UNAVAILABLE"
	AwaitingLaunch     BlockerCause = "LAUNCH"
	BridgeMissing      BlockerCause = "BRIDGE_MISSING"
	AwaitingHeartbeat  BlockerCause = "HEARTBEAT"
	AwaitingDepartures BlockerCause = "PLAYERS_PRESENT"
	AwaitingHub        BlockerCause = "NO_HUB"
	AwaitingRemoval    BlockerCause = "REMOVAL"
	AwaitingDiagnosis  BlockerCause = "RETAINED"
	AwaitingMatchEnd   BlockerCause = "MATCH_IN_PROGRESS"
	HostOutOfService   BlockerCause = "HOST_MAINTENANCE"
	HostDeactivated    BlockerCause = "HOST_DEACTIVATED"
	HostPaused         BlockerCause = "HOST_PAUSED"
	HostDiskFull       BlockerCause = "HOST_DISK_LOW"
)

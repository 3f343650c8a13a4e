package config

import "errors"

// FileLimits bound what one file may cost, and the tracks of all files together.
type FileLimits struct {
	FileMiB          int64 `yaml:"file_mib"`
	UnpackedMiB      int64 `yaml:"unpacked_mib"`
	ProfileMiB       int64 `yaml:"profile_mib"`
	ArchiveEntries   int   `yaml:"archive_entries"`
	ArchiveDepth     int   `yaml:"archive_depth"`
	LabelBytes       int   `yaml:"label_bytes"`
	ReadMemoryMiB    int   `yaml:"read_memory_mib"`
	RunsPerFile      int   `yaml:"runs_per_file"`
	TracksPerFile    int   `yaml:"tracks_per_file"`
	Tracks           int   `yaml:"tracks"`
	ResultsPerRun    int   `yaml:"results_per_run"`
	NewTracksPerHour int   `yaml:"new_tracks_per_hour"`
}

func defaultFileLimits() FileLimits {
	return FileLimits{
		FileMiB: 256, UnpackedMiB: 1024, ProfileMiB: 16, ArchiveEntries: 200_000, ArchiveDepth: 4,
		LabelBytes:    2048, // Far below the length at which a TSDB silently truncates a value.
		ResultsPerRun: 200_000, NewTracksPerHour: 500_000,
		ReadMemoryMiB: 384,
		// A file is stored in one transaction, for which all other files wait. Still,
		// the history of hundreds of suites must fit into one.
		RunsPerFile: 25_000, TracksPerFile: 100_000,
		Tracks: 250_000, // All are held in memory.
	}
}

func (l *FileLimits) validate() error {
	return errors.Join(
		positive("limits.file_mib", l.FileMiB),
		positive("limits.unpacked_mib", l.UnpackedMiB),
		positive("limits.profile_mib", l.ProfileMiB),
		positive("limits.archive_entries", l.ArchiveEntries),
		positive("limits.archive_depth", l.ArchiveDepth),
		positive("limits.label_bytes", l.LabelBytes),
		positive("limits.read_memory_mib", l.ReadMemoryMiB),
		positive("limits.runs_per_file", l.RunsPerFile),
		positive("limits.tracks_per_file", l.TracksPerFile),
		positive("limits.tracks", l.Tracks),
		positive("limits.results_per_run", l.ResultsPerRun),
		positive("limits.new_tracks_per_hour", l.NewTracksPerHour),
	)
}

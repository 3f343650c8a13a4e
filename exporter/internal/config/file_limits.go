package config

import "errors"

// FileLimits bound what one file may cost.
type FileLimits struct {
	FileMiB          int64 `yaml:"file_mib"`
	UnpackedMiB      int64 `yaml:"unpacked_mib"`
	ArchiveEntries   int   `yaml:"archive_entries"`
	ArchiveDepth     int   `yaml:"archive_depth"`
	LabelBytes       int   `yaml:"label_bytes"`
	ResultsPerRun    int   `yaml:"results_per_run"`
	NewTracksPerHour int   `yaml:"new_tracks_per_hour"`
}

func defaultFileLimits() FileLimits {
	return FileLimits{
		FileMiB: 256, UnpackedMiB: 1024, ArchiveEntries: 200_000, ArchiveDepth: 4,
		LabelBytes:    2048, // Far below the length at which a TSDB silently truncates a value.
		ResultsPerRun: 200_000, NewTracksPerHour: 500_000,
	}
}

func (l *FileLimits) validate() error {
	return errors.Join(
		positive("limits.file_mib", l.FileMiB),
		positive("limits.unpacked_mib", l.UnpackedMiB),
		positive("limits.archive_entries", l.ArchiveEntries),
		positive("limits.archive_depth", l.ArchiveDepth),
		positive("limits.label_bytes", l.LabelBytes),
		positive("limits.results_per_run", l.ResultsPerRun),
		positive("limits.new_tracks_per_hour", l.NewTracksPerHour),
	)
}

package checksum

import (
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// A VFS is SQLite's default file system with checksums added, for one database.
// A read that meets damage fails with SQLITE_IOERR_DATA.
//
// The driver's vfs package has no shared memory, which a write-ahead log needs, so
// this uses SQLite's C interface as the driver translates it.
type VFS struct {
	// Name is the value for the vfs parameter of a data source name.
	Name string

	onDamage   func(cause string)
	self, base uintptr // each a *sqlite3_vfs
	wal        walSums
}

// A file is an open database or write-ahead log.
type file struct {
	vfs   *VFS
	base  *sqlite3.Tsqlite3_io_methods
	isWAL bool
}

// These map the addresses that SQLite passes to each *VFS and *file.
var systems, files sync.Map

// The types of the C functions that are wrapped.
type (
	openFunc     = func(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32
	transferFunc = func(tls *libc.TLS, file, buffer uintptr, size int32, offset int64) int32
	fileFunc     = func(tls *libc.TLS, file uintptr) int32
)

// reinterpret converts between a C pointer and the Go pointer or function that it
// stands for. It is safe only for C memory and for declared functions, which the
// garbage collector never frees.
func reinterpret[To, From any](v From) To { return *(*To)(unsafe.Pointer(&v)) }

// Register makes a VFS known to SQLite. It calls onDamage for all damage that it
// meets, since SQLite ignores the failure of an automatic checkpoint.
func Register(onDamage func(cause string)) (*VFS, error) {
	tls := libc.NewTLS()
	defer tls.Close()
	v := &VFS{onDamage: onDamage, base: sqlite3.Xsqlite3_vfs_find(tls, 0), wal: walSums{sums: map[int64]uint64{}}}
	v.self = sqlite3.Xsqlite3_malloc(tls, int32(unsafe.Sizeof(sqlite3.Tsqlite3_vfs{})))
	v.Name = fmt.Sprintf("checksum-%x", v.self)
	name, err := libc.CString(v.Name)
	if err != nil || v.self == 0 || v.base == 0 {
		return nil, fmt.Errorf("register the VFS %s: out of memory", v.Name)
	}
	c := reinterpret[*sqlite3.Tsqlite3_vfs](v.self)
	*c = *reinterpret[*sqlite3.Tsqlite3_vfs](v.base)
	c.FzName, c.FxOpen = name, reinterpret[uintptr, openFunc](open)
	c.FszOsFile += int32(unsafe.Sizeof(sqlite3.Tsqlite3_io_methods{})) // Each file has its own methods at its end.
	if code := sqlite3.Xsqlite3_vfs_register(tls, v.self, 0); code != sqlite3.SQLITE_OK {
		return nil, fmt.Errorf("register the VFS %s: SQLite's error %d", v.Name, code)
	}
	systems.Store(v.self, v)
	return v, nil
}

// Close lets no more files be opened through v. It leaves a few bytes of C memory,
// to which a connection that is still closing may refer.
func (v *VFS) Close() {
	tls := libc.NewTLS()
	defer tls.Close()
	sqlite3.Xsqlite3_vfs_unregister(tls, v.self)
	systems.Delete(v.self)
}

func open(tls *libc.TLS, vfs, name, handle uintptr, flags int32, outFlags uintptr) int32 {
	c := reinterpret[*sqlite3.Tsqlite3_file](handle)
	found, _ := systems.Load(vfs)
	v, ok := found.(*VFS)
	if !ok {
		c.FpMethods = 0
		return sqlite3.SQLITE_CANTOPEN
	}
	base := reinterpret[*sqlite3.Tsqlite3_vfs](v.base)
	code := reinterpret[openFunc](base.FxOpen)(tls, v.base, name, handle, flags, outFlags)
	if code != sqlite3.SQLITE_OK || flags&(sqlite3.SQLITE_OPEN_MAIN_DB|sqlite3.SQLITE_OPEN_WAL) == 0 {
		return code
	}
	f := &file{vfs: v, base: reinterpret[*sqlite3.Tsqlite3_io_methods](c.FpMethods), isWAL: flags&sqlite3.SQLITE_OPEN_WAL != 0}
	files.Store(handle, f)
	c.FpMethods = handle + uintptr(base.FszOsFile)
	methods := reinterpret[*sqlite3.Tsqlite3_io_methods](c.FpMethods)
	*methods = *f.base
	methods.FiVersion = min(methods.FiVersion, 2) // Version 3 maps pages into memory, past read.
	methods.FxRead, methods.FxWrite = reinterpret[uintptr, transferFunc](read), reinterpret[uintptr, transferFunc](write)
	methods.FxClose, methods.FxDeviceCharacteristics = reinterpret[uintptr, fileFunc](closeFile), reinterpret[uintptr, fileFunc](characteristics)
	return code
}

func fileOf(handle uintptr) *file {
	f, _ := files.Load(handle)
	return f.(*file)
}

func closeFile(tls *libc.TLS, handle uintptr) int32 {
	f := fileOf(handle)
	files.Delete(handle)
	return reinterpret[fileFunc](f.base.FxClose)(tls, handle)
}

// characteristics makes SQLite read only whole pages.
func characteristics(tls *libc.TLS, handle uintptr) int32 {
	return reinterpret[fileFunc](fileOf(handle).base.FxDeviceCharacteristics)(tls, handle) &^ sqlite3.SQLITE_IOCAP_SUBPAGE_READ
}

func write(tls *libc.TLS, handle, buffer uintptr, size int32, offset int64) int32 {
	f, data := fileOf(handle), unsafe.Slice(reinterpret[*byte](buffer), size)
	if f.isWAL {
		f.vfs.wal.record(data, offset)
	} else if size == PageSize {
		Set(data, pageAt(offset))
	}
	return reinterpret[transferFunc](f.base.FxWrite)(tls, handle, buffer, size, offset)
}

func read(tls *libc.TLS, handle, buffer uintptr, size int32, offset int64) int32 {
	f, data := fileOf(handle), unsafe.Slice(reinterpret[*byte](buffer), size)
	code := reinterpret[transferFunc](f.base.FxRead)(tls, handle, buffer, size, offset)
	// When it makes a table, SQLite reads a page past the file's end, and expects zeros.
	// It notices by itself that a file is shorter than its header says.
	partial := code == sqlite3.SQLITE_IOERR_SHORT_READ && slices.Max(data) > 0
	if (code == sqlite3.SQLITE_OK || partial) && !f.verify(data, offset) {
		return sqlite3.SQLITE_IOERR_DATA
	}
	return code
}

// verify reports whether SQLite may use data.
func (f *file) verify(data []byte, offset int64) bool {
	if f.isWAL {
		valid, corrected := f.vfs.wal.verify(data, offset)
		if !valid {
			f.vfs.onDamage("a page of its write-ahead log does not match its checksum")
		}
		return valid || corrected
	}
	// SQLite peeks at the file's header, and then reads all of the first page.
	const headerSize = 100
	if offset+int64(len(data)) <= headerSize || len(data) == PageSize && intact(data, pageAt(offset)) {
		return true
	}
	f.vfs.onDamage(fmt.Sprintf("page %d does not match its checksum", pageAt(offset)))
	return false
}

package restic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// stamp is what a file system says of a file without reading it. No write leaves it as it was, since no program can set changed.
type stamp struct {
	mode              fs.FileMode
	size              int64
	modified, changed int64 // in nanoseconds
	device, inode     uint64
	links, uid, gid   uint32
}

// entry is a file, a directory or a link.
type entry struct {
	stamp
	content []ID
	target  string
	subtree *ID
}

type nodeType string

const (
	fileNode nodeType = "file"
	dirNode  nodeType = "dir"
	linkNode nodeType = "symlink"
)

// node is an entry as a tree spells it.
type node struct {
	Name      quoted      `json:"name"`
	Type      nodeType    `json:"type"`
	Mode      fs.FileMode `json:"mode"`
	Modified  time.Time   `json:"mtime"`
	Accessed  time.Time   `json:"atime"`
	Changed   time.Time   `json:"ctime"`
	UID       uint32      `json:"uid"`
	GID       uint32      `json:"gid"`
	Inode     uint64      `json:"inode,omitempty"`
	Device    uint64      `json:"device_id,omitempty"`
	Size      int64       `json:"size,omitempty"`
	Links     uint32      `json:"links,omitempty"`
	Target    string      `json:"linktarget,omitempty"`
	RawTarget []byte      `json:"linktarget_raw,omitempty"`
	Content   []ID        `json:"content"`
	Subtree   *ID         `json:"subtree,omitempty"`
}

type tree struct {
	Nodes []node `json:"nodes"`
}

// quoted is a name, which need not be UTF-8.
type quoted string

func (q quoted) MarshalText() ([]byte, error) {
	text := strconv.Quote(string(q))
	return []byte(text[1 : len(text)-1]), nil
}

func (q *quoted) UnmarshalText(text []byte) error {
	name, err := strconv.Unquote(`"` + string(text) + `"`)
	if *q = quoted(name); name == "." || strings.Contains(name, "/") || !filepath.IsLocal(name) {
		return fmt.Errorf("%.200q cannot be the name of a file", text)
	}
	return err
}

func (e *entry) node(name string) node {
	modified := time.Unix(0, e.modified).UTC()
	n := node{
		Name: quoted(name), Mode: e.mode, Modified: modified, Accessed: modified, Changed: time.Unix(0, e.changed).UTC(),
		UID: e.uid, GID: e.gid,
	}
	switch {
	case e.mode.IsDir():
		n.Type, n.Subtree = dirNode, e.subtree
	case e.mode.IsRegular():
		n.Type, n.Size, n.Content = fileNode, e.size, append([]ID{}, e.content...)
		n.Inode, n.Device, n.Links = e.inode, e.device, e.links
	default:
		if n.Type, n.Target = linkNode, e.target; !utf8.ValidString(e.target) {
			n.RawTarget = []byte(e.target)
		}
	}
	return n
}

// entry is nil for what only restic itself saves, such as a device.
func (n *node) entry() *entry {
	e := &entry{stamp: stamp{
		mode: n.Mode &^ fs.ModeType, size: n.Size, modified: n.Modified.UnixNano(), changed: n.Changed.UnixNano(),
		device: n.Device, inode: n.Inode, links: n.Links, uid: n.UID, gid: n.GID,
	}}
	switch {
	case n.Type == fileNode:
		e.content = n.Content
	case n.Type == dirNode && n.Subtree != nil:
		e.mode, e.subtree = e.mode|fs.ModeDir, n.Subtree
	case n.Type == linkNode:
		if e.mode, e.target = e.mode|fs.ModeSymlink, n.Target; n.RawTarget != nil {
			e.target = string(n.RawTarget)
		}
	default:
		return nil
	}
	return e
}

func (w *writer) addTree(ctx context.Context, nodes []node) (ID, error) {
	slices.SortFunc(nodes, func(a, b node) int { return strings.Compare(string(a.Name), string(b.Name)) })
	encoded, err := json.Marshal(tree{append([]node{}, nodes...)})
	if err != nil {
		return ID{}, err
	}
	return w.add(ctx, treeBlob, append(encoded, '\n'))
}

// reader reads trees. Those of one save lie together, so it reads their packs whole, and keeps a few.
type reader struct {
	Repository
	*index
	treePacks map[ID][]byte
}

func (r Repository) newReader(ctx context.Context) (*reader, error) {
	x, err := r.loadIndex(ctx)
	return &reader{Repository: r, index: x, treePacks: map[ID][]byte{}}, err
}

func (r *reader) tree(ctx context.Context, id ID) (t tree, err error) {
	at, known := r.blobs[blobName{id, treeBlob}]
	if !known {
		return t, fmt.Errorf("%w: its list of files is missing", ErrDamaged)
	}
	content, kept := r.treePacks[at.pack.ID]
	if !kept {
		if content, err = r.readPack(ctx, at.pack.ID, Span{}); err != nil {
			return t, err
		}
		if held := len(content); held < packSize*2 {
			for _, other := range r.treePacks {
				held += len(other)
			}
			if held > packSize*4 {
				clear(r.treePacks)
			}
			r.treePacks[at.pack.ID] = content
		}
	}
	part := content[min(int(at.Offset), len(content)):min(int(at.end()), len(content))]
	encoded, err := r.openBlob(at.blob, slices.Clone(part), int64(at.Offset), nil)
	if err != nil {
		return t, err
	}
	if err := json.Unmarshal(encoded, &t); err != nil {
		return t, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return t, nil
}

func (r Repository) readPack(ctx context.Context, id ID, span Span) ([]byte, error) {
	content, err := r.Store.Get(ctx, fileName(packsDir, id), span)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s is missing", ErrDamaged, fileName(packsDir, id))
	}
	return content, err
}

// walk visits what lies below a tree, each directory before its entries. It enters those for which visit is true.
func (r *reader) walk(ctx context.Context, dir string, id ID, visit func(name string, e *entry) bool) error {
	t, err := r.tree(ctx, id)
	if errors.Is(err, ErrDamaged) {
		return fmt.Errorf("the folder %q is %w", dir, err)
	} else if err != nil {
		return err
	}
	for _, n := range t.Nodes {
		name := path.Join(dir, string(n.Name))
		if e := n.entry(); e != nil && n.Name != "" && visit(name, e) && e.subtree != nil {
			if err := r.walk(ctx, name, *e.subtree, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

package layers

import (
	"errors"
	"io/fs"
	"net/http"
	"time"

	"spawner/domain"
)

// Handler serves a store to hosts' caches, as GET /manifests/{checksum} and
// GET /blobs/{checksum}. Templates often hold passwords, so mount it behind the
// hosts' authentication, with its prefix stripped.
func Handler(store *Store) http.Handler {
	routes := http.NewServeMux()
	for _, kind := range []itemKind{manifests, blobs} {
		routes.HandleFunc("GET /"+string(kind)+"/{checksum}", func(w http.ResponseWriter, r *http.Request) {
			file, err := store.open(item{kind, domain.Checksum(r.PathValue("checksum"))})
			switch {
			case errors.Is(err, fs.ErrInvalid), errors.Is(err, fs.ErrNotExist):
				http.Error(w, "the layer store holds nothing with that checksum", http.StatusNotFound)
			case err != nil:
				http.Error(w, "the layer store cannot be read", http.StatusInternalServerError)
			default:
				defer file.Close()
				w.Header().Set("Content-Type", "application/octet-stream")
				http.ServeContent(w, r, "", time.Time{}, file)
			}
		})
	}
	return routes
}

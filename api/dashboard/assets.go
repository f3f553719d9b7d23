package dashboard

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"sync"
)

// AssetPath is where the style sheet, the scripts and the icon are served.
const AssetPath = "/assets/"

//go:embed assets
var assetFiles embed.FS

// assetTag changes with any asset, so that a browser keeps them until an upgrade.
var assetTag = sync.OnceValue(func() string {
	digest := sha256.New()
	names, _ := fs.Glob(assetFiles, "assets/*") // the pattern is sound
	for _, name := range names {
		content, _ := assetFiles.ReadFile(name) // it is embedded
		digest.Write(content)
	}
	return fmt.Sprintf(`"%x"`, digest.Sum(nil)[:8])
})

// ServeAsset serves the files below [AssetPath]. They tell nothing of any network.
func ServeAsset(w http.ResponseWriter, r *http.Request) {
	SetSecurityHeaders(w.Header())
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", assetTag())
	http.ServeFileFS(w, r, assetFiles, "assets/"+path.Base(r.URL.Path))
}

// SetSecurityHeaders sets the headers that keep a page to this server's own scripts and styles, and out of frames and caches.
func SetSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
		"form-action 'self'; base-uri 'self'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
}

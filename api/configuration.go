package api

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/layers"
)

const (
	configurationLimit = 16 << 20
	// uploadStall ends an upload that makes no progress, and lets a slow one take as long as it takes.
	uploadStall = 30 * time.Second
)

func (s *service) addConfigurationRoutes() {
	s.addApplyRoutes()
	handle(s, route{
		pattern: "PUT /layers/manifests/{checksum}", name: "addManifest", tag: tagConfiguration,
		summary: "Add a layer, or learn which of its files must be uploaded first.",
	}, addManifest)
	handle(s, route{
		pattern: "PUT /layers/blobs/{checksum}", name: "addBlob", tag: tagConfiguration, status: http.StatusNoContent,
		summary: "Upload the content of one file, under its SHA-256.",
	}, addBlob)
	handle(s, route{
		pattern: "POST /layers/blobs", name: "addBlobs", tag: tagConfiguration, status: http.StatusNoContent,
		summary: "Upload files of up to 256 KiB in a tar archive of up to 8 MiB, each named for its SHA-256.",
	}, addBlobs)
	handle(s, route{
		pattern: "PUT /configuration", name: "configure", tag: tagConfiguration, bodyLimit: configurationLimit,
		summary: "Replace the groups and variants, whole or not at all. A group that is left out is disabled.",
	}, configure)
	handle(s, route{
		pattern: "POST /configuration/preview", name: "previewConfiguration", tag: tagConfiguration, bodyLimit: configurationLimit,
		summary: "Learn what a configuration would do, by the rules themselves, and change nothing.",
	}, previewConfiguration)
	handle(s, route{
		pattern: "POST /layers/lacking", name: "findLacking", tag: tagConfiguration,
		summary: "Learn which files would have to be uploaded.",
	}, findLacking)
}

func addManifest(c *call, _ file) (wire.LackingBlobs, error) {
	encoded, err := io.ReadAll(c.upload(layers.ManifestLimit))
	if err != nil {
		return wire.LackingBlobs{}, err
	}
	manifest, err := layers.DecodeManifest(encoded, domain.Checksum(c.param("checksum")))
	if err != nil {
		return wire.LackingBlobs{}, invalid("%.500v", err)
	}
	lacking, err := c.network.Layers.AddManifest(c.context(), manifest)
	return wire.LackingBlobs{Lacking: append([]domain.Checksum{}, lacking...)}, explainUpload(err)
}

func findLacking(c *call, contents wire.Contents) (wire.LackingBlobs, error) {
	lacking, err := c.network.Layers.Lacking(c.context(), contents.Checksums)
	if errors.Is(err, fs.ErrInvalid) {
		err = invalid("%.200v", err)
	}
	return wire.LackingBlobs{Lacking: append([]domain.Checksum{}, lacking...)}, err
}

func addBlob(c *call, _ file) (none, error) {
	checksum, content := domain.Checksum(c.param("checksum")), c.upload(int64(layers.FileSizeLimit))
	size := c.Request().ContentLength
	if size > int64(layers.FileSizeLimit) { // its first read says so
		size = 0
	}
	return none{}, explainUpload(c.network.Layers.Receive(c.context(), checksum, content, size))
}

func addBlobs(c *call, _ file) (none, error) {
	encoded, err := io.ReadAll(c.upload(layers.BatchLimit))
	if err != nil {
		return none{}, err
	}
	batch, err := layers.DecodeBatch(encoded)
	if err != nil {
		return none{}, invalid("%.500v", err)
	}
	return none{}, explainUpload(c.network.Layers.AddBatch(c.context(), batch))
}

func explainUpload(err error) error {
	switch {
	case errors.Is(err, layers.ErrChanged):
		return invalid("the content does not have that checksum; the file may have changed since it was scanned")
	case errors.Is(err, fs.ErrInvalid):
		return invalid("%v", err)
	}
	return err
}

func configure(c *call, configuration domain.Configuration) (encoded[wire.Accepted], error) {
	checked := map[domain.Layer]bool{}
	check := func(owner string, stack []domain.Layer) error {
		unchecked := slices.DeleteFunc(slices.Clone(stack), func(layer domain.Layer) bool { return checked[layer] })
		for _, layer := range unchecked {
			checked[layer] = true
		}
		err := c.network.Layers.Check(c.context(), unchecked)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
			return invalid("%s has a layer that was not uploaded: %v", owner, err)
		}
		return err
	}
	for _, variant := range configuration.Variants {
		if err := check(fmt.Sprintf("variant %.80q", variant.ID), variant.Layers); err != nil {
			return nil, err
		}
	}
	if err := check("the list of templates", configuration.Templates); err != nil {
		return nil, err
	}
	_, err := decide(c, domain.Configure{Configuration: configuration})
	return accepted, err
}

func previewConfiguration(c *call, configuration domain.Configuration) ([]domain.GroupPreview, error) {
	return c.network.Applies.Preview(c.context(), configuration)
}

func (c *call) upload(limit int64) io.Reader {
	return upload{c.body(limit), http.NewResponseController(c.Response().Writer)}
}

type upload struct {
	body       io.Reader
	controller *http.ResponseController
}

func (u upload) Read(into []byte) (int, error) {
	_ = u.controller.SetReadDeadline(time.Now().Add(uploadStall)) // if it fails, so does the read
	n, err := u.body.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = explainBody(err)
	}
	return n, err
}

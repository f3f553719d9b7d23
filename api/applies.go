package api

import (
	"errors"
	"io/fs"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"spawner/api/wire"
	"spawner/controller/applies"
	"spawner/domain"
	"spawner/internal/layers"
)

// editLimit holds an edit that adds the largest layer.
const editLimit = 128 << 20

func (s *service) addApplyRoutes() {
	handle(s, route{
		pattern: "GET /applies", name: "listApplies", tag: tagConfiguration, summary: "List the applies that are kept, oldest first.",
	}, func(c *call, _ none) ([]domain.Apply, error) {
		kept, err := c.network.Applies.List(c.context())
		return append([]domain.Apply{}, kept...), err
	})
	handle(s, route{
		pattern: "GET /applies/{number}/files", name: "listAppliedFiles", tag: tagConfiguration, access: operatorsOnly,
		summary: "List the files of one apply, by path.",
	}, listAppliedFiles)
	handle(s, route{
		pattern: "GET /files/{checksum}", name: "readAppliedFile", tag: tagConfiguration, access: operatorsOnly,
		summary: "Download the content of one file, by its SHA-256.",
	}, readAppliedFile)
	handle(s, route{
		pattern: "POST /applies/plan", name: "planApply", tag: tagConfiguration, bodyLimit: editLimit, builders: ownFiles,
		summary: "Learn what an edit of the files would do, and change nothing.",
	}, func(c *call, request wire.PlanRequest) (wire.ApplyPlan, error) {
		return c.network.Applies.Plan(c.context(), c.author(), request)
	})
	handle(s, route{
		pattern: "POST /applies", name: "apply", tag: tagConfiguration, bodyLimit: editLimit, builders: ownFiles,
		summary: "Edit the files, or go back to those of an earlier apply. It gets 409 STALE if another apply came first, " +
			"and 409 UNCONFIRMED if it would undo another credential's change or disable a group with servers.",
	}, apply)
	handle(s, route{
		pattern: "POST /uploads", name: "upload", tag: tagConfiguration, access: operatorsOnly, builders: ownFiles,
		summary: "Upload a file or a zipped folder, and get the edit that puts it in its place. Nothing changes until that is applied.",
		query: []parameter{
			{"path", "Where it is to go, such as templates/lobby/plugins/Shop.jar."},
			{"unzip", "If true, the body is a zip, whose content is to replace the folder at the path."},
		},
	}, receiveUpload)
	s.addEditorRoutes()
}

func (c *call) author() applies.Author { return applies.Author{Actor: c.actor, Rights: c.rights()} }

func receiveUpload(c *call, _ file) (wire.FileEdit, error) {
	unzip, err := c.flag("unzip")
	if err != nil {
		return wire.FileEdit{}, err
	}
	size := c.Request().ContentLength
	if size > int64(layers.UploadLimit) {
		return wire.FileEdit{}, explainBody(&http.MaxBytesError{Limit: int64(layers.UploadLimit)})
	}
	return c.network.Applies.Receive(c.context(), c.author(), applies.Upload{
		Path: c.QueryParam("path"), Unzip: unzip, Content: c.upload(int64(layers.UploadLimit)), Size: size,
	})
}

func listAppliedFiles(c *call, _ none) (wire.AppliedFiles, error) {
	number, err := parseNumber("number", c.param("number"), 0, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	files, err := c.network.Applies.Files(c.context(), domain.ApplyNumber(number))
	return applies.Differences(nil, files), err
}

func readAppliedFile(c *call, _ none) (file, error) {
	content, err := c.network.Layers.OpenBlob(c.context(), domain.Checksum(c.param("checksum")))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return file{}, notFound("no file has the checksum %.80q", c.param("checksum"))
	} else if err != nil {
		return file{}, err
	}
	defer content.Close()
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMEOctetStream)
	c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, content)
	return file{}, nil
}

// apply returns the entry of the history that has the files. That is the basis, if they have not changed.
func apply(c *call, request wire.ApplyRequest) (domain.Apply, error) {
	command, err := c.network.Applies.Prepare(c.context(), c.author(), request)
	if err != nil {
		return domain.Apply{}, err
	}
	find := func(s *domain.State) (domain.Apply, error) {
		n := slices.IndexFunc(s.Applies(), func(a domain.Apply) bool { return a.Number >= command.Basis && a.Tree == command.Tree })
		if n < 0 {
			return domain.Apply{}, nil
		}
		return s.Applies()[n], nil
	}
	// A retry is not the same command as its first attempt, if that has changed the variants which it is compared with.
	if done, err := view(c, find); err != nil || done.Number == command.Basis+1 && c.Request().Header.Get(wire.HeaderRetry) != "" {
		return done, err
	}
	if _, err := decide(c, command); err != nil {
		return domain.Apply{}, err
	}
	return view(c, find)
}

package api

import (
	"spawner/api/wire"
	"spawner/domain"
)

func (s *service) addDownloadRoutes() {
	handle(s, route{
		pattern: "GET /downloads", name: "listDownloads", tag: tagConfiguration,
		summary: "List the server jars and plugins that groups need, and how each stands.",
	}, listDownloads)
	addDownloadOrderRoute[domain.RetryDownload](s, wire.RetryDownload, "Try a download again that is failing or was given up.")
	addDownloadOrderRoute[domain.UpdateDownload](s, wire.UpdateDownload,
		"Ask the site for its newest file, and roll that out if it is another.")
}

func listDownloads(c *call, _ none) ([]wire.DownloadStatus, error) {
	return view(c, func(state *domain.State) ([]wire.DownloadStatus, error) {
		downloads := []wire.DownloadStatus{}
		for _, record := range state.Downloads() {
			download := wire.DownloadStatus{DownloadRecord: *record}
			if !c.rights().Operates() {
				download.Source = download.Source.Concealed()
			}
			for _, g := range state.GroupsNeeding(record) {
				download.Groups = append(download.Groups, g.ID)
			}
			if download.Groups != nil {
				downloads = append(downloads, download)
			}
		}
		return downloads, nil
	})
}

// downloadOrder is a command that names only a download.
type downloadOrder interface {
	~struct{ Download domain.DownloadID }
	domain.Command[domain.Done]
}

func addDownloadOrderRoute[C downloadOrder](s *service, order wire.DownloadOrder, summary string) {
	handle(s, route{
		pattern: "POST /downloads/{downloadId}/" + string(order), name: string(order) + "Download", tag: tagConfiguration, summary: summary,
	}, func(c *call, _ none) (encoded[wire.Accepted], error) {
		_, err := decide(c, C{Download: domain.DownloadID(c.param("downloadId"))})
		return accepted, err
	})
}

package download

import (
	"context"
	"crypto/md5" //nolint:gosec // it only shows that a file arrived whole; the pin is a SHA-256
	"net/url"
	"strconv"

	"spawner/domain"
)

type purpurBuild struct {
	Build  string `json:"build"`
	Result string `json:"result"`
	MD5    string `json:"md5"`
}

func (f *Fetcher) askPurpur(ctx context.Context, source domain.Source) (offer, error) {
	buildsURL := f.config.PurpurURL + "/" + url.PathEscape(source.Location) + "/" + url.PathEscape(source.Version) + "/"
	wanted := "latest"
	if source.Build != 0 {
		wanted = strconv.Itoa(source.Build)
	}
	found, err := ask[purpurBuild](ctx, f, buildsURL+wanted, permanent("Purpur has no such version or build"))
	switch {
	case err != nil:
		return offer{}, err
	case found.Result != "SUCCESS":
		return offer{}, permanent("Purpur's build %.20q failed, and has no jar", found.Build)
	}
	// By its number, since the latest may be another by now.
	jarURL := buildsURL + url.PathEscape(found.Build) + "/download"
	return offer{jarURL, source.Version + "-" + found.Build, listedHash{"Purpur", "MD5", found.MD5, md5.New}}, nil
}

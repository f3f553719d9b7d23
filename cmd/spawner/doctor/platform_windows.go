package doctor

import (
	"context"

	"spawner/internal/datadir"
)

func checkWritable(string) error { return datadir.ErrWindows }

func privatePostgreSQL(context.Context, string) Finding {
	return OfPostgreSQL.failed(datadir.ErrWindows, "wsl --install")
}

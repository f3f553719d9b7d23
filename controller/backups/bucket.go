package backups

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"spawner/api/wire"
	"spawner/internal/restic"
)

// bucket is a [restic.Store] in an S3-compatible service.
type bucket struct {
	client                 *minio.Core
	name, prefix, location string
}

func parseBucket(address string, getenv func(string) string) (*bucket, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, errors.New("must name the service and the bucket, with no credentials, as in s3:https://s3.example.com/bucket")
	}
	folder := strings.Trim(path.Clean("/"+parsed.Path), "/")
	b := &bucket{location: fmt.Sprintf("s3:%s://%s/%s", parsed.Scheme, parsed.Host, folder)}
	b.name, b.prefix, _ = strings.Cut(folder+"/", "/")
	if err := s3utils.CheckValidBucketName(b.name); err != nil {
		return nil, fmt.Errorf("must name a bucket after the service, as in s3:https://s3.example.com/bucket: %w", err)
	}
	id, secret := strings.TrimSpace(getenv("AWS_ACCESS_KEY_ID")), strings.TrimSpace(getenv("AWS_SECRET_ACCESS_KEY"))
	if id == "" || secret == "" {
		return nil, errors.New("needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the environment")
	}
	b.client, err = minio.NewCore(parsed.Host, &minio.Options{
		Creds:  credentials.NewStaticV4(id, secret, getenv("AWS_SESSION_TOKEN")),
		Secure: parsed.Scheme == "https", Region: getenv("AWS_DEFAULT_REGION"), MaxRetries: 5,
	})
	return b, err
}

func (b *bucket) id() wire.PlaceID {
	digest := sha256.Sum256([]byte(b.location))
	return wire.PlaceID(fmt.Sprintf("%x", digest[:12]))
}

func (b *bucket) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case minio.ToErrorResponse(err).Code == minio.NoSuchKey:
		return fs.ErrNotExist
	}
	return fmt.Errorf("bucket %s: %w", b.name, err)
}

func (b *bucket) Put(ctx context.Context, name string, content []byte) error {
	options := minio.PutObjectOptions{SendContentMd5: true, DisableMultipart: true, DisableContentSha256: true}
	_, err := b.client.Client.PutObject(ctx, b.name, b.prefix+name, bytes.NewReader(content), int64(len(content)), options)
	return b.explain(err)
}

func (b *bucket) Get(ctx context.Context, name string, span restic.Span) ([]byte, error) {
	var options minio.GetObjectOptions
	if span.Length > 0 {
		if err := options.SetRange(span.Offset, span.Offset+span.Length-1); err != nil {
			return nil, err
		}
	}
	body, _, _, err := b.client.GetObject(ctx, b.name, b.prefix+name, options)
	if err != nil {
		return nil, b.explain(err)
	}
	defer body.Close()
	content, err := io.ReadAll(io.LimitReader(body, cmp.Or(span.Length, restic.FileLimit)))
	return content, b.explain(err)
}

func (b *bucket) List(ctx context.Context, dir string) (files []restic.File, _ error) {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + dir + "/", Recursive: true}) {
		if object.Err != nil {
			return nil, b.explain(object.Err)
		}
		files = append(files, restic.File{Name: strings.TrimPrefix(object.Key, b.prefix), Size: object.Size, Time: object.LastModified})
	}
	return files, ctx.Err() // A listing that is cut short must not pass for a whole one.
}

func (b *bucket) Folders(ctx context.Context, dir string) (names []string, _ error) {
	prefix := b.prefix + strings.TrimPrefix(dir+"/", "./")
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, b.explain(object.Err)
		} else if strings.HasSuffix(object.Key, "/") && object.Key != prefix {
			names = append(names, path.Base(object.Key))
		}
	}
	return names, ctx.Err()
}

func (b *bucket) Remove(ctx context.Context, name string) error {
	return b.explain(b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{}))
}

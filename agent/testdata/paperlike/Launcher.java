package io.papermc.paperclip;

import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.concurrent.Callable;
import java.util.zip.ZipFile;

/**
 * Does to its directory what Paper's launcher does. It keeps each of three files that has the right hash, and otherwise
 * downloads, extracts or patches it. Then it runs the server in a class loader of its own. It notes its work in a property.
 */
public final class Launcher {
  public static void main(String[] arguments) throws Exception {
    String[] download = new String(resource("download-context")).split("\t");
    String[] hashes = new String(resource("hashes")).split("\t");
    Path original = ensure("download", "cache/" + download[2], download[0],
        () -> URI.create(download[1]).toURL().openStream().readAllBytes());
    Path library = ensure("extract", "libraries/org/library.jar", hashes[0], () -> entry(original, "library.jar"));
    Path server = ensure("patch", "versions/1.21/paper-1.21.jar", hashes[1], () -> {
      byte[] vanilla = entry(original, "server.jar");
      byte[] patched = resource("server.patch");
      for (int at = 0; at < patched.length; at++) {
        patched[at] ^= vanilla[at % vanilla.length];
      }
      return patched;
    });
    if (Boolean.getBoolean("paperclip.patchonly")) {
      return;
    }
    var loader = new URLClassLoader(new URL[] {server.toUri().toURL(), library.toUri().toURL()}, ClassLoader.getPlatformClassLoader());
    loader.loadClass("Server").getMethod("main", String[].class).invoke(null, (Object) arguments);
  }

  private static Path ensure(String work, String name, String hash, Callable<byte[]> make) throws Exception {
    Path file = Path.of(name);
    if (!Files.exists(file) || !hash.equals(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(file))))) {
      System.setProperty("work", System.getProperty("work", "") + work + " ");
      Files.createDirectories(file.getParent());
      Files.deleteIfExists(file);
      Files.write(file, make.call());
    }
    return file;
  }

  private static byte[] resource(String name) throws Exception {
    return Launcher.class.getResourceAsStream("/META-INF/" + name).readAllBytes();
  }

  private static byte[] entry(Path jar, String name) throws Exception {
    try (var zip = new ZipFile(jar.toFile())) {
      return zip.getInputStream(zip.getEntry(name)).readAllBytes();
    }
  }
}

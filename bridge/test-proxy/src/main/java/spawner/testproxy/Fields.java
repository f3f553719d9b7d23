package spawner.testproxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.stream.Collectors;
import net.kyori.adventure.nbt.BinaryTag;
import net.kyori.adventure.nbt.BinaryTagTypes;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.StringBinaryTag;
import net.kyori.adventure.text.Component;
import net.kyori.adventure.text.serializer.plain.PlainTextComponentSerializer;

/** Writes and reads the fields of Minecraft's packets. Text loses its style. */
final class Fields {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  Fields raw(byte[] content) {
    bytes.writeBytes(content);
    return this;
  }

  Fields number(int value) {
    bytes.write(value < 0x80 ? value : value | 0x80);
    return value < 0x80 ? this : number(value >> 7);
  }

  Fields sized(byte[] content) {
    return number(content.length).raw(content);
  }

  Fields string(String text) {
    return sized(text.getBytes(UTF_8));
  }

  Fields uuid(UUID id) {
    return raw(ByteBuffer.allocate(16).putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits()).array());
  }

  Fields text(Component text) {
    bytes.write(BinaryTagTypes.STRING.id());
    try {
      new DataOutputStream(bytes).writeUTF(PlainTextComponentSerializer.plainText().serialize(text));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return this;
  }

  byte[] toBytes() {
    return bytes.toByteArray();
  }

  static int number(DataInputStream from) throws IOException {
    int low = from.readByte();
    return low >= 0 ? low : low & 0x7f | number(from) << 7;
  }

  static byte[] sized(DataInputStream from) throws IOException {
    byte[] content = new byte[number(from)];
    from.readFully(content);
    return content;
  }

  static String string(DataInputStream from) throws IOException {
    return new String(sized(from), UTF_8);
  }

  static Component text(DataInputStream from) throws IOException {
    return Component.text(from.readByte() == BinaryTagTypes.STRING.id() ? from.readUTF() : plain(BinaryTagTypes.COMPOUND.read(from)));
  }

  private static String plain(BinaryTag tag) {
    return switch (tag) {
      case StringBinaryTag text -> text.value();
      case ListBinaryTag parts -> parts.stream().map(Fields::plain).collect(Collectors.joining());
      case CompoundBinaryTag text -> text.getString("text", text.getString("translate")) + plain(text.getList("extra"));
      default -> "";
    };
  }
}

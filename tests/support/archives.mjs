// Tarballs and zip files with exactly the paths given, even those that no real tool would write.
import { crc32, deflateRawSync, gzipSync } from "node:zlib";

const BLOCK = 512;

export function tarball(files) {
  const blocks = Object.entries(files).flatMap(([path, content]) => {
    const [header, bytes] = [Buffer.alloc(BLOCK), Buffer.from(content)];
    const octal = (number, digits) => number.toString(8).padStart(digits, "0");
    header.write(path, 0, 100);
    header.write(["0000644", "0000000", "0000000", octal(bytes.length, 11), octal(0, 11), ""].join("\0"), 100);
    header.write(`${" ".repeat(8)}0`, 148);
    header.write(["ustar", "00"].join("\0"), 257);
    const checksum = header.reduce((sum, byte) => sum + byte);
    header.write(`${octal(checksum, 6)}\0`, 148);
    return [header, bytes, Buffer.alloc((BLOCK - (bytes.length % BLOCK)) % BLOCK)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(BLOCK * 2)]));
}

/** Little-endian numbers, each of the width in bytes that `widths` gives it. */
function record(widths, ...values) {
  const field = (value, index) => {
    const bytes = Buffer.alloc(Number(widths[index]));
    bytes.writeUIntLE(value, 0, bytes.length);
    return bytes;
  };
  return Buffer.concat(values.map(field));
}

export function zip(files) {
  const [entries, directory] = [[], []];
  const [VERSION, UTF8, DEFLATED, DATE] = [20, 0x800, 8, 0x21];
  let offset = 0;
  for (const [path, content] of Object.entries(files)) {
    const [name, bytes, packed] = [Buffer.from(path), Buffer.from(content), deflateRawSync(content)];
    const sizes = [packed.length, bytes.length, name.length, 0];
    const shared = record("2222244422", VERSION, UTF8, DEFLATED, 0, DATE, crc32(bytes), ...sizes);
    entries.push(Buffer.concat([record("4", 0x04034b50), shared, name, packed]));
    directory.push(record("42", 0x02014b50, VERSION), shared, record("22244", 0, 0, 0, 0, offset), name);
    offset += entries.at(-1).length;
  }
  const listing = Buffer.concat(directory);
  const end = record("42222442", 0x06054b50, 0, 0, entries.length, entries.length, listing.length, offset, 0);
  return Buffer.concat([...entries, listing, end]);
}

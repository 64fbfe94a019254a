"""An authority, and the certificates that it signs."""

import datetime
import ipaddress
import ssl

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Authority:
    def __init__(self, folder, name):
        self.folder, self.name, self.key = folder, name, ec.generate_private_key(ec.SECP256R1())
        self.path = folder / f"{name}.pem"
        self.path.write_bytes(self._sign(name, self.key, x509.BasicConstraints(True, None), days=1))

    def issue(self, name, address="127.0.0.1", days=1, host=None):
        """One file with the certificate and its key."""
        key, path = ec.generate_private_key(ec.SECP256R1()), self.folder / f"{name}.pem"
        names = x509.SubjectAlternativeName(
            [x509.DNSName(host) if host else x509.IPAddress(ipaddress.ip_address(address))])
        path.write_bytes(self._sign(name, key, names, days) + key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        return path

    def client(self, certificate=None):
        context = ssl.create_default_context(cafile=self.path)
        if certificate:
            context.load_cert_chain(certificate)
        return context

    def _sign(self, name, key, extension, days):
        now = datetime.datetime.utcnow()
        subject, issuer = (x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, n)]) for n in (name, self.name))
        return (x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number(),
                                        now - datetime.timedelta(9), now + datetime.timedelta(days))
                .add_extension(extension, critical=False).sign(self.key, hashes.SHA256())
                .public_bytes(serialization.Encoding.PEM))

//! TLS towards a provider, as the engine speaks it: each side makes a certificate, and trusts only the other's.

use std::io;
use std::sync::Arc;

use p521::ecdsa::signature::Verifier;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, KeyPair};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, PrivatePkcs8KeyDer, ServerName,
    SignatureVerificationAlgorithm, UnixTime, alg_id,
};
use tokio_rustls::rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};

const HOST: &str = "localhost";

/// The certificate with which setwise stands in for the engine. It lasts for one run.
pub(super) struct Identity {
    certificate: rcgen::Certificate,
    key: KeyPair,
}

impl Identity {
    pub(super) fn new() -> Result<Self, rcgen::Error> {
        let mut parameters = CertificateParams::new([HOST.to_owned()])?;
        parameters.distinguished_name.push(DnType::CommonName, HOST);
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let key = KeyPair::generate()?;
        Ok(Self { certificate: parameters.self_signed(&key)?, key })
    }

    /// The value of `PLUGIN_CLIENT_CERT`.
    pub(super) fn pem(&self) -> String {
        self.certificate.pem()
    }

    /// `expected` is the certificate that the provider has printed.
    pub(super) async fn connect<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        stream: S,
        expected: Vec<u8>,
    ) -> io::Result<TlsStream<S>> {
        #[allow(
            deprecated,
            reason = "it lacks post-quantum keys, which no connection within one machine needs"
        )]
        let provider = crypto::ring::default_provider();
        let verifier =
            Pinned { certificate: expected.into(), usual: provider.signature_verification_algorithms };
        let key = PrivatePkcs8KeyDer::from(self.key.serialize_der());
        let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_client_auth_cert(vec![self.certificate.der().clone()], key.into())
            .map_err(io::Error::other)?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        let name = ServerName::try_from(HOST).map_err(io::Error::other)?;
        TlsConnector::from(Arc::new(config)).connect(name, stream).await
    }
}

/// Accepts one certificate, from whoever proves to have its key.
#[derive(Debug)]
struct Pinned {
    certificate: CertificateDer<'static>,
    usual: WebPkiSupportedAlgorithms,
}

impl Pinned {
    fn algorithms_for(&self, signature: &DigitallySignedStruct) -> &WebPkiSupportedAlgorithms {
        static ONLY_P521: WebPkiSupportedAlgorithms = WebPkiSupportedAlgorithms {
            all: &[&P521],
            mapping: &[(SignatureScheme::ECDSA_NISTP521_SHA512, &[&P521])],
        };
        if signature.scheme == SignatureScheme::ECDSA_NISTP521_SHA512 { &ONLY_P521 } else { &self.usual }
    }
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if *certificate == self.certificate {
            Ok(ServerCertVerified::assertion())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, self.algorithms_for(signature))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, self.algorithms_for(signature))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        [self.usual.supported_schemes(), vec![SignatureScheme::ECDSA_NISTP521_SHA512]].concat()
    }
}

/// Providers in Go sign with this curve, which `ring` lacks.
#[derive(Debug)]
struct P521;

impl SignatureVerificationAlgorithm for P521 {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let verify = || {
            p521::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify(message, &p521::ecdsa::Signature::from_der(signature)?)
        };
        verify().map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_SHA512
    }
}
